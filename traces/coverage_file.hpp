// Coverage as one line of text, and as a file for lcov's tools.
#pragma once

#include <string>

#include "shmcheck/model/records/summary.hpp"

namespace shmcheck::traces {

/// With its newline.
std::string coverage_line(const model::Coverage& coverage);

/// Throws `std::runtime_error` with one line for the user.
void write_lcov(const model::Coverage& coverage, const std::string& path);

}  // namespace shmcheck::traces
