// Reports and executions as text for a terminal. Control characters in the program's strings are escaped.
#pragma once

#include <string>

#include "shmcheck/model/records/report.hpp"

namespace shmcheck::traces {

/// The whole outcome of a check, for any verdict. For a bug: what happened and why, the steps that
/// bear on it, the program's output, and the commands to go on with.
std::string report_text(const model::Report& report);

/// Every step of an execution, the program's output, and then what went wrong, if anything did.
std::string execution_text(const model::Trace& trace);

}  // namespace shmcheck::traces
