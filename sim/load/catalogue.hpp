// Everything that a program can import.
#pragma once

#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

const Imports& catalogue();

}  // namespace shmcheck::sim
