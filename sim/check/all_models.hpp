// Everything that a program can call, put together for the simulator.
#pragma once

#include "shmcheck/model/records/job.hpp"
#include "shmcheck/sim/api/models.hpp"

namespace shmcheck::sim {

const Models& all_models();

/// Those, with other hooks for atomics if the job changes their orders.
const Models& models_for(const model::Job& job);

}  // namespace shmcheck::sim
