// One execution of a job that has been checked, for what it prints and writes.
#pragma once

#include "shmcheck/model/graph/graph.hpp"
#include "shmcheck/model/records/job.hpp"
#include "shmcheck/model/records/outside_effects.hpp"
#include "shmcheck/model/records/symbols.hpp"

namespace shmcheck::sim {

/// Runs it in the calling process, without faults. Throws `std::runtime_error` if none comes to an end.
model::OutsideEffects run_for_effects(model::Job job, model::Symbols& symbols);

/// Of the run that has just ended with `graph`, if it has kept its output.
model::OutsideEffects effects_of_run(const model::Graph& graph);

}  // namespace shmcheck::sim
