// One execution of a job that has been checked, for what it prints and writes.
#pragma once

#include "shmcheck/model/records/job.hpp"
#include "shmcheck/model/records/outside_effects.hpp"
#include "shmcheck/model/records/symbols.hpp"

namespace shmcheck::sim {

/// Runs it in the calling process, without faults. Throws `std::runtime_error` if none comes to an end.
model::OutsideEffects run_for_effects(model::Job job, model::Symbols& symbols);

}  // namespace shmcheck::sim
