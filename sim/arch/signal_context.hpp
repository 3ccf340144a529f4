// The registers that Linux saves for a signal's handler, and restores when that returns.
#pragma once

#include <ucontext.h>

#include "shmcheck/sim/arch/cpu.hpp"

namespace shmcheck::sim::arch {

void load_from(const ucontext_t& context, Cpu& cpu);
void store_in(ucontext_t& context, const Cpu& cpu);

}  // namespace shmcheck::sim::arch
