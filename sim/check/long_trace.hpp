// The trace of a long execution, which is made by running it again.
#pragma once

#include "shmcheck/sim/check/tally.hpp"
#include "shmcheck/sim/run/simulator.hpp"

namespace shmcheck::sim {

model::Trace record_long(Simulator& simulator, const model::Job& job, const LongExecution& execution,
                         model::Symbols& symbols, bool trap_at_failure = false);

/// Runs the execution to learn where it ends.
LongExecution find_ending(Simulator& simulator, const model::Job& job, std::uint64_t number);

}  // namespace shmcheck::sim
