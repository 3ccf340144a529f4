// Steps as a table of text with a column per lane.
#pragma once

#include <string>

#include "shmcheck/traces/folding.hpp"

namespace shmcheck::traces {

/// Indented lines, each ending in a newline. With many lanes, one column names the lane instead.
std::string step_table(const History& history, const Outline& outline);

}  // namespace shmcheck::traces
