// The OpenMP run-time library, as GCC and Clang call it. docs/openmp.md says what is explored.
#pragma once

#include <cstdint>

#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim::openmp {

void add_imports(Imports& imports);

/// For `Models::borrowed_thread_locals`.
std::uint64_t thread_locals_of_task();

}  // namespace shmcheck::sim::openmp
