// Futexes and the thread library, as the other parts of the simulated system see them.
#pragma once

#include <span>

#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

void add_sync_imports(Imports& imports);

/// Serves `syscall(SYS_futex, ...)`, with `errno` as `syscall` sets it.
long futex_syscall(std::span<const long, 6> arguments);

/// The calling thread is ending, perhaps killed: its robust mutexes learn that their owner died.
void abandon_thread_locks();

/// In the child of a `fork`, whose thread-locals are copies of its parent's.
void reset_thread_after_fork();

}  // namespace shmcheck::sim
