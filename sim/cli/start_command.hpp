// `shmcheck start`: what a built program turns into when it is run directly, as by `make check` or
// `configure`.
#pragma once

#include <functional>

#include "shmcheck/sim/cli/request.hpp"

namespace shmcheck::cli {

/// The words for `shmcheck check`, except the program's arguments, whose own `:` must not part the job.
std::vector<std::string> words_of_start(const std::string& program);
/// Gives the job the variables that its program names, so that no other gets into a trace.
void prepare_start(CheckRequest& request, std::vector<std::string> arguments);

using Searcher = std::function<model::Report(const model::Job&)>;

/// Checks the job, and unless that has a finding, does what one of its executions does to the outside.
/// `status` is then the one with which every execution exits. From then on, what the command prints goes to
/// standard error, or for a program without concurrency nowhere.
model::Report search_and_show(model::Job& job, const Searcher& search, int& status);

}  // namespace shmcheck::cli
