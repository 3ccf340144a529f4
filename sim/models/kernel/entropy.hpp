// The kernel's random bytes. Each thread has its own sequence, fixed by the seed, so a draw is no event.
#pragma once

#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

void add_entropy_imports(Imports& imports);

std::uint64_t draw_entropy();
void fill_with_entropy(void* buffer, std::size_t size, std::string_view operation);

}  // namespace shmcheck::sim
