// The parts of the thread library that have nothing to offer but their imports.
#pragma once

#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

void add_barrier_imports(Imports& imports);
void add_c11_thread_imports(Imports& imports);
void add_rwlock_imports(Imports& imports);
void add_semaphore_imports(Imports& imports);
void add_spinlock_imports(Imports& imports);

}  // namespace shmcheck::sim
