#pragma once

#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim::openmp {

void add_clang_calls(Imports& imports);
void add_gcc_calls(Imports& imports);
void add_lock_routines(Imports& imports);

}  // namespace shmcheck::sim::openmp
