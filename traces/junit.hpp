// The outcome of a check as JUnit XML, which CI services show as test results.
#pragma once

#include <map>
#include <string>

#include "shmcheck/model/records/summary.hpp"

namespace shmcheck::traces {

/// Printable text about findings, by their `finding_line`.
using Explanations = std::map<std::string, std::string>;

/// A test case for each finding, or one if there is none. Throws `std::runtime_error` with one line for
/// the user if the file cannot be written.
void write_junit(const model::Summary& summary, const std::string& name, const Explanations& explanations,
                 const std::string& path);

}  // namespace shmcheck::traces
