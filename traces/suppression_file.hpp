// Suppression files, which users write: a rule on each line. docs/ci.md describes the format.
#pragma once

#include <string>
#include <vector>

#include "shmcheck/model/records/job.hpp"

namespace shmcheck::traces {

/// Throws `std::runtime_error` with one line for the user, which names the line at fault.
std::vector<model::Suppression> read_suppressions(const std::string& path);

}  // namespace shmcheck::traces
