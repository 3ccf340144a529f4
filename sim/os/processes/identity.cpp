// Pids, and the raw `syscall`.
#include <sys/syscall.h>

#include <array>
#include <cstdarg>

#include "shmcheck/sim/engine/engine.hpp"
#include "shmcheck/sim/libc/libc.hpp"
#include "shmcheck/sim/os/file_system.hpp"
#include "shmcheck/sim/os/processes/table.hpp"
#include "shmcheck/sim/sync/sync.hpp"

namespace shmcheck::sim {
namespace {

constexpr pid_t first_pid = launcher_pid + 1;

pid_t own_pid() { return pid_of(this_process()); }
pid_t own_tid() { return pid_of(this_thread()); }

pid_t parent_pid() {
  const ProcessId parent = running().process->parent;
  if (parent == model::none) return launcher_pid;
  begin_call("getppid", Visibility::Observes);
  constexpr pid_t init = 1;
  const pid_t pid = observe_life(parent) == Life::Running ? pid_of(parent) : init;
  describe("() = {}", pid);
  return pid;
}

long raw_syscall(long number, ...) {
  std::array<long, 6> arguments{};
  std::va_list list;
  va_start(list, number);
  for (long& argument : arguments) argument = va_arg(list, long);
  va_end(list);
  if (number == SYS_futex) return futex_syscall(arguments);
  if (number == SYS_getpid) return own_pid();
  if (number == SYS_gettid) return own_tid();
  if (const std::optional<long> result = file_syscall(number, arguments)) return *result;
  if (const std::optional<long> result = libc_syscall(number, arguments)) return *result;
  unsupported(text("system call number {}", number));
}

}  // namespace

pid_t pid_of(ThreadId thread) { return first_pid + static_cast<pid_t>(thread); }

std::optional<ProcessId> process_with_pid(pid_t pid) {
  const auto id = static_cast<ProcessId>(pid - first_pid);
  if (id >= engine().thread_bound) return std::nullopt;
  const Process* process = engine().thread(id).process;
  if (process == nullptr || process->id != id || node_of_rank(process->rank) != this_node())
    return std::nullopt;
  return id;
}

void add_process_imports(Imports& imports) {
  add_exit_imports(imports);
  add_fork_imports(imports);
  add_signal_imports(imports);
  imports.model("getpid", own_pid);
  imports.model("gettid", own_tid);
  imports.model("getppid", parent_pid);
  imports.model("syscall", raw_syscall);
}

}  // namespace shmcheck::sim
