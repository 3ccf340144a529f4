#include "shmcheck/sim/os/raw_syscall.hpp"

#include <sys/syscall.h>

#include <array>
#include <cstdarg>

#include "shmcheck/sim/engine/calls.hpp"
#include "shmcheck/sim/libc/libc.hpp"
#include "shmcheck/sim/os/file_system.hpp"
#include "shmcheck/sim/os/owned_futexes.hpp"
#include "shmcheck/sim/os/process.hpp"
#include "shmcheck/sim/sync/sync.hpp"

namespace shmcheck::sim {

long raw_syscall(long number, ...) {
  std::array<long, 6> arguments{};
  std::va_list list;
  va_start(list, number);
  for (long& argument : arguments) argument = va_arg(list, long);
  va_end(list);
  if (const std::optional<long> result = owned_futex_syscall(number, arguments)) return *result;
  if (number == SYS_futex) return futex_syscall(arguments);
  if (number == SYS_getpid) return pid_of(this_process());
  if (number == SYS_gettid) return pid_of(this_thread());
  if (const std::optional<long> result = file_syscall(number, arguments)) return *result;
  if (const std::optional<long> result = libc_syscall(number, arguments)) return *result;
  unsupported(text("system call number {}", number));
}

}  // namespace shmcheck::sim
