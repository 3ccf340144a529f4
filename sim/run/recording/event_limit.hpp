// Ending an execution that has reached its limit of events, or of time.
#pragma once

#include "shmcheck/sim/run/core/outcome.hpp"

namespace shmcheck::sim {

/// How many more the run may make.
std::uint32_t events_left();

struct Thread;

/// Names a line among the assumptions: the hottest of a long run, or else the one at which `thread` is.
[[noreturn]] void cut_short(Outcome outcome, const Thread& thread);

}  // namespace shmcheck::sim
