// The futex system call, and robust lists.
#pragma once

#include "shmcheck/sim/models/kernel/system_calls.hpp"

namespace shmcheck::sim {

void add_futex_imports(Imports& imports);

/// The calling thread is ending: marks the futexes on its robust list that it still owns.
void abandon_robust_list();

/// Waits and wakes, with and without a bit set. It sets `errno` as `syscall` does.
long plain_futex_call(const SystemCallArguments& arguments);

}  // namespace shmcheck::sim
