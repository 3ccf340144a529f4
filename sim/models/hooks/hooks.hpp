// What the compiler's own code calls: the thread sanitizer's hooks, and the dynamic loader's services.
#pragma once

#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

void add_access_hooks(Imports& imports);
void add_atomic_hooks(Imports& imports);
void add_loader_hooks(Imports& imports);

}  // namespace shmcheck::sim
