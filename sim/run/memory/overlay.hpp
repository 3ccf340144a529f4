// After `fork`, parent and child have different private memory at the same addresses. The memory of
// one member of such a family is in place; the others' is put aside until they run.
#pragma once

#include "shmcheck/sim/run/core/thread_state.hpp"

namespace shmcheck::sim {

/// `parent` is running, and `child` is to start with a copy of its memory.
void share_addresses(Process& parent, Process& child);

/// Puts the process's memory in place. It has relatives.
void bring_in(Process& process);

}  // namespace shmcheck::sim
