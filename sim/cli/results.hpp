// What `check`, `replay` and `merge` leave for scripts: result files and an exit code.
#pragma once

#include <string>
#include <vector>

#include "shmcheck/sim/cli/request.hpp"
#include "shmcheck/traces/junit.hpp"
#include "shmcheck/traces/report_file.hpp"

namespace shmcheck::cli {

/// Discards the earlier verdict in the result files, which must not pass for that of a command that ends
/// without one. Throws unless each is writable, and differs from the others and from `inputs`.
void prepare_outputs(const ResultPaths& paths, std::vector<std::string> inputs);

/// Writes the files that were asked for, and returns the exit code. `name` is the test's, for JUnit.
int deliver(const model::Summary& summary, const std::string& name, const traces::Explanations& explanations,
            const ResultPaths& paths);

/// The job's name for reports, such as `server : client`.
std::string name_of(const model::Job& job);

}  // namespace shmcheck::cli
