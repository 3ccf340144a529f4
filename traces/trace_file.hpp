// Trace files: one recorded execution as versioned JSON. docs/traces.md describes the format.
#pragma once

#include <map>
#include <string>

#include "shmcheck/model/records/trace.hpp"

namespace shmcheck::traces {

/// Throws `std::runtime_error` with one line for the user if the file cannot be written.
void write_trace(const model::Trace& trace, const std::string& path);

/// Every index in the result is in range. Throws `std::runtime_error` with one line for the user if
/// the file is missing, damaged, no trace, or of another format.
model::Trace read_trace(const std::string& path);

/// The members of `job` in a trace file, each as text.
std::map<std::string, std::string> job_members(const model::Job& job);

}  // namespace shmcheck::traces
