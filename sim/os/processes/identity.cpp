// The ids of processes and threads.
#include "shmcheck/sim/engine/engine.hpp"
#include "shmcheck/sim/os/processes/table.hpp"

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

}  // namespace

pid_t pid_of(ThreadId thread) { return first_pid + static_cast<pid_t>(thread); }

std::optional<ProcessId> process_with_pid(pid_t pid) {
  const auto id = static_cast<ProcessId>(pid - first_pid);
  if (id >= engine().thread_bound) return std::nullopt;
  const Process* process = engine().thread(id).process;
  if (process == nullptr || node_of_rank(process->rank) != this_node()) return std::nullopt;
  if (process->id != id) unsupported("a thread's id in place of a pid");
  return id;
}

bool process_exists(pid_t pid) {
  if (!engine().observes_reaping) unsupported("a path in /proc that the program's file does not spell");
  if (pid == launcher_pid) return true;
  const std::optional<ProcessId> process = process_with_pid(pid);
  return process && observe_life(*process) != Life::Reaped;
}

void add_process_imports(Imports& imports) {
  add_exit_imports(imports);
  add_fork_imports(imports);
  add_signal_imports(imports);
  imports.model("getpid", own_pid);
  imports.model("gettid", own_tid);
  imports.model("getppid", parent_pid);
}

}  // namespace shmcheck::sim
