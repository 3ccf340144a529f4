// The thread library: POSIX and C11 threads, and their locks.
#pragma once

#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

void add_pthread_imports(Imports& imports);

}  // namespace shmcheck::sim
