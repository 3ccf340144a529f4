// Futexes whose word names an owner: those that inherit priority, and those on a thread's robust list.
// Libraries build their own robust mutexes from them.
#pragma once

#include <optional>
#include <span>

namespace shmcheck::sim {

/// Serves `syscall(number, ...)` if it is `set_robust_list`, or `futex` with such an operation.
std::optional<long> owned_futex_syscall(long number, std::span<const long, 6> arguments);

/// The calling thread is ending: marks the futexes on its list that it still owns.
void abandon_robust_list();

}  // namespace shmcheck::sim
