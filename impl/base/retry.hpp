// Repeats a system call that a signal has interrupted.
#pragma once

#include <cerrno>

namespace shmcheck {

/// `call` reports failure as -1 with `errno`.
auto retry_interrupted(auto call) {
  auto result = call();
  while (result == -1 && errno == EINTR) result = call();
  return result;
}

}  // namespace shmcheck
