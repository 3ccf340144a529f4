// The table of tasks, and their pids.
#include <sys/syscall.h>

#include "shmcheck/sim/models/kernel/processes/table.hpp"
#include "shmcheck/sim/models/kernel/system_calls.hpp"

namespace shmcheck::sim {
namespace {

constexpr pid_t first_pid = launcher_pid + 1;

struct Tasks {
  std::pmr::vector<Task*> by_id{arena()};
};
ExecutionLocal<Tasks> tasks;

pid_t own_pid() { return pid_of(this_process()); }
pid_t own_tid() { return pid_of(this_thread()); }

pid_t parent_pid() {
  const ProcessId parent = parent_process();
  if (parent == model::none) return launcher_pid;
  begin_call("getppid", Visibility::Observes);
  constexpr pid_t init = 1;
  const pid_t pid = observe_life(parent) == Life::Running ? pid_of(parent) : init;
  describe("() = {}", pid);
  return pid;
}

}  // namespace

// A pid derives from the thread's number, so it is the same in every order of replay.
Task& task(ThreadId id) {
  std::pmr::vector<Task*>& by_id = tasks.get().by_id;
  if (by_id.size() <= id) by_id.resize(std::max(id + 1, thread_bound()));
  if (by_id[id] == nullptr) (by_id[id] = &make<Task>())->pid = first_pid + static_cast<pid_t>(id);
  return *by_id[id];
}

pid_t pid_of(ThreadId thread) { return task(thread).pid; }
bool is_simulated_pid(pid_t pid) { return pid >= first_pid && pid < first_pid + pid_t{max_threads}; }

std::optional<ProcessId> process_with_pid(pid_t pid) {
  for (ThreadId id = 0; id < thread_bound(); ++id) {
    const ProcessId process = process_of(id);
    if (process == model::none || pid_of(id) != pid || node_of_rank(rank_of(process)) != this_node())
      continue;
    if (process != id) unsupported("a thread's id in place of a pid");
    return id;
  }
  return std::nullopt;
}

bool process_exists(pid_t pid) {
  if (!can_observe_reaping()) unsupported("a path in /proc that the program's file does not spell");
  if (pid == launcher_pid) return true;
  const std::optional<ProcessId> process = process_with_pid(pid);
  return process && observe_life(*process) != Life::Reaped;
}

void add_process_imports(Imports& imports) {
  add_wait_imports(imports);
  add_signal_imports(imports);
  add_system_call<own_pid>(imports, SYS_getpid, {"getpid"});
  add_system_call<own_tid>(imports, SYS_gettid, {"gettid"});
  imports.model("getppid", parent_pid);
}

}  // namespace shmcheck::sim
