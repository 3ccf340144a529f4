// One-time initialisation: `pthread_once` and the guards of C++ function statics.
#pragma once

#include <cstdint>
#include <string_view>

#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

void add_once_imports(Imports& imports);

/// A whole call.
void run_once(std::uint32_t* flag, const void* routine, std::string_view operation);

}  // namespace shmcheck::sim
