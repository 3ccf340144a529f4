// Whether a failing execution is one that the job's suppressions stand for.
#pragma once

#include <optional>

#include "shmcheck/sim/run/simulator.hpp"

namespace shmcheck::sim {

/// The index of the first suppression that matches the finding of the simulator's latest run, if any. That
/// may take more runs, to learn the finding's lines.
std::optional<std::uint32_t> suppression_of_finding(Simulator& simulator, const model::Job& job,
                                                    model::Symbols& symbols);

}  // namespace shmcheck::sim
