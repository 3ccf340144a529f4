// The verdict of a check and what it rests on, as text for a terminal.
#pragma once

#include <string>

#include "shmcheck/model/records/summary.hpp"

namespace shmcheck::traces {

std::string summary_text(const model::Summary& summary);

/// One line, such as `data-race at ring.c:12 and ring.c:30`.
std::string finding_line(const model::FindingSummary& finding);

/// Ready to be pasted into a shell.
std::string replay_command(const std::string& trace_path);

}  // namespace shmcheck::traces
