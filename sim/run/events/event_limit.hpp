// Ending an execution that has reached the job's limit of events, or of time.
#pragma once

#include "shmcheck/sim/run/core/outcome.hpp"

namespace shmcheck::sim {

/// Names the running thread's line among the assumptions. That is most likely in the hottest loop.
[[noreturn]] void cut_short(Outcome outcome);

}  // namespace shmcheck::sim
