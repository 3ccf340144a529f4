// The table of tasks, and their pids.
#include <sys/syscall.h>

#include "shmcheck/sim/models/kernel/processes/table.hpp"
#include "shmcheck/sim/models/kernel/signals.hpp"
#include "shmcheck/sim/models/kernel/system_calls.hpp"
#include "shmcheck/sim/models/kernel/timers.hpp"

namespace shmcheck::sim {
namespace {

struct Tasks {
  std::pmr::vector<Task*> by_id{arena()};
};
ExecutionLocal<Tasks> tasks;

pid_t own_pid() { return disclose_pid(this_process()); }
pid_t own_tid() { return disclose_pid(this_thread()); }

/// `init` reaps an orphan at once.
bool is_reaped_orphan(ProcessId zombie) {
  const ProcessId parent = parent_identity(zombie);
  return parent != model::none && parent != process_identity() && observe_life(parent) != Life::Running;
}

pid_t parent_pid() {
  const ProcessId parent = parent_identity();
  if (parent == model::none) return launcher_pid;
  begin_call("getppid", Visibility::Observes);
  const pid_t pid = observe_life(parent) == Life::Running ? pid_of(parent) : init_pid;
  describe("() = {}", pid);
  return pid;
}

}  // namespace

// A pid derives from the thread's number, so it is the same in every order of replay.
Task& task(ThreadId id) {
  std::pmr::vector<Task*>& by_id = tasks.get().by_id;
  if (by_id.size() <= id) [[unlikely]]
    by_id.resize(std::max(id + 1, thread_bound()));
  if (by_id[id] == nullptr) by_id[id] = &make<Task>(Task{.pid = first_pid + static_cast<pid_t>(id)});
  return *by_id[id];
}

ProcessTask& process_task(ProcessId id) {
  ProcessTask*& process = task(id).process;
  if (process == nullptr) [[unlikely]]
    process = &make<ProcessTask>(ProcessTask{.identity = id});
  return *process;
}

pid_t pid_of(ThreadId thread) { return task(thread).pid; }
ProcessId process_identity() { return process_task(this_process()).identity; }

ProcessId parent_identity(ProcessId process) {
  const ProcessId parent = parent_of(process);
  return parent == model::none ? parent : process_task(parent).identity;
}

Heritage heritage() { return {signal_mask(), known_armings()}; }

void inherit(const Heritage& heritage) {
  set_signal_mask(heritage.signal_mask);
  set_known_armings(heritage.armings);
}

bool is_simulated_pid(pid_t pid) { return pid >= first_pid && pid < first_pid + pid_t{max_threads}; }

pid_t disclose_pid(ThreadId thread) {
  if (thread != process_of(thread) && fault_enabled(model::Fault::Restart))
    assume("Only the first thread of a restarted rank can get an id that has been used before.");
  task(thread).is_disclosed = true;
  return pid_of(thread);
}

std::optional<ProcessId> process_with_pid(pid_t pid) {
  if (pid == launcher_pid || pid == init_pid) return model::none;
  if (!is_simulated_pid(pid)) return std::nullopt;
  auto id = static_cast<ThreadId>(pid - first_pid);
  const ProcessId first = process_of(id);
  if (first == model::none || pid_of(id) != pid || node_of_rank(rank_of(first)) != this_node())
    return std::nullopt;
  if (first != id) unsupported("a thread's id in place of a pid");
  Value life = 0;
  while (heir_in(life = whole_life(load(process_task(id).life, Order::Acquire))) != model::none)
    id = heir_in(life);
  if (life_of(life) == Life::Reaped || (life_of(life) == Life::Zombie && is_reaped_orphan(id)))
    return std::nullopt;
  return id;
}

bool process_exists(pid_t pid) {
  if (!can_observe_reaping()) unsupported("a path in /proc that the program's file does not spell");
  return process_with_pid(pid).has_value();
}

void claim_pid() {
  // Made now, it is in the checkpoints. Otherwise each execution would make it at the process's end.
  process_task(this_process());
  if (!fault_enabled(model::Fault::Restart)) return;
  const auto first_holder = static_cast<ProcessId>(pid_of(this_process()) - first_pid);
  if (first_holder == this_process()) return;
  begin_call("restarted", Visibility::Observes);
  describe("with the dead process's pid, {}", pid_of(this_process()));
  store(process_task(first_holder).life, succeeded_by(this_process()), Order::Release);
}

void add_process_imports(Imports& imports) {
  add_wait_imports(imports);
  add_death_test_imports(imports);
  add_barrier_call(imports);
  add_system_call<own_pid>(imports, SYS_getpid, {"getpid"});
  add_system_call<own_tid>(imports, SYS_gettid, {"gettid"});
  imports.model("getppid", parent_pid);
}

}  // namespace shmcheck::sim
