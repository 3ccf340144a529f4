// The futex system call, and robust lists.
#pragma once

#include "shmcheck/sim/models/kernel/system_calls.hpp"

namespace shmcheck::sim {

void add_futex_imports(Imports& imports);

/// The calling thread is ending: marks the futexes on its robust list that it still owns.
void abandon_robust_list();

/// Serves FUTEX_WAIT, FUTEX_WAKE and their BITSET forms. Sets `errno` as `syscall` does.
long plain_futex_call(const SystemCallArguments& arguments);

}  // namespace shmcheck::sim
