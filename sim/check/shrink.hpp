// Makes a failing execution as short and as plain as it can before anybody has to read it.
#pragma once

#include <atomic>

#include "shmcheck/sim/run/simulator.hpp"

namespace shmcheck::sim {

/// A script that ends with the same kind of finding as `failing`, in few events, switches and stale reads.
/// That finding is never one that the job suppresses.
/// The work is bounded by a count of events, so the result does not depend on the machine.
model::Script shrink(Simulator& simulator, const model::Job& job, const model::Script& failing,
                     const model::Finding& finding, const std::atomic<bool>* stop, model::Symbols& symbols);

}  // namespace shmcheck::sim
