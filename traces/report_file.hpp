// Report files: the outcome of a check as versioned JSON. docs/traces.md describes the format.
#pragma once

#include <string>

#include "shmcheck/model/report.hpp"

namespace shmcheck::traces {

/// Where the failing execution was saved. A path is empty if that file was not written.
struct SavedFiles {
  std::string trace;
  std::string picture;
};

/// Throws `std::runtime_error` with one line for the user if the file cannot be written.
void write_report(const model::Report& report, const SavedFiles& saved, const std::string& path);

}  // namespace shmcheck::traces
