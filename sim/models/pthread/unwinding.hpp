// Cancellation and clean-up handlers, as far as a program can use them without a thread being unwound.
#pragma once

#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

void add_unwinding_imports(Imports& imports);

/// Ends the check as `unsupported` if leaving the calling thread's stack would have to run any code.
void require_nothing_to_unwind();

}  // namespace shmcheck::sim
