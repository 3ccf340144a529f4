// Matches a failing execution against the job's suppressions.
#pragma once

#include <optional>

#include "shmcheck/sim/check/tally.hpp"
#include "shmcheck/sim/run/simulator.hpp"

namespace shmcheck::sim {

/// The index of the first suppression that matches the finding of the simulator's latest run, if any.
/// It may run the execution again, to learn the finding's source lines.
std::optional<std::uint32_t> suppression_of_finding(Simulator& simulator, const model::Job& job,
                                                    model::Symbols& symbols,
                                                    const std::optional<LongExecution>& long_execution = {});

}  // namespace shmcheck::sim
