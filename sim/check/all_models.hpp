// Everything that a program can call, put together for the simulator.
#pragma once

#include "shmcheck/sim/api/models.hpp"

namespace shmcheck::sim {

const Models& all_models();

}  // namespace shmcheck::sim
