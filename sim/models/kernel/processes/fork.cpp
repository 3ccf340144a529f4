// fork, and waiting for children.
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/models/kernel/processes/table.hpp"

namespace shmcheck::sim {
namespace {

int fail_call(int error) {
  errno = error;
  describe("() = -1 {}", strerrorname_np(error));
  return -1;
}

ThreadLocal<void (*)()> child_routine;

void start_child(void* /*unused*/) {
  adopt_descriptors_after_fork();
  child_routine.get()();
  resume_program();
}

pid_t wait_for_child(pid_t pid, int* status, int options) {
  begin_call("waitpid", Visibility::Changes,
             {static_cast<std::uint64_t>(pid), static_cast<std::uint64_t>(options)});
  // Children are never stopped, and never leave the process group.
  if ((options & ~(WNOHANG | WUNTRACED | WCONTINUED)) != 0 || pid < -1) unsupported("this form of waitpid");
  std::pmr::vector<ProcessId>& children = task(this_process()).children;
  if (this_thread() != this_process() && !children.empty())
    unsupported("waitpid by any but a process's first thread");
  const auto is_wanted = [&](ProcessId child) { return pid <= 0 || pid_of(child) == pid; };
  if (std::ranges::none_of(children, is_wanted)) return fail_call(ECHILD);

  Value life = 0;
  auto reaped = children.end();
  const auto reap = [](Value old) {
    return life_of(old) == Life::Zombie ? std::optional(life_value(Life::Reaped, status_of(old)))
                                        : std::nullopt;
  };
  const auto attempt = [&] {
    reaped = std::ranges::find_if(children, [&](ProcessId child) {
      return is_wanted(child) &&
             life_of(life = update(task(child).life, Order::Acquire, reap)) == Life::Zombie;
    });
    return reaped != children.end() || (options & WNOHANG) != 0;
  };
  if (await(attempt, {.interruptible = true}) == WaitEnd::Interrupted) return fail_call(EINTR);
  const pid_t result = reaped == children.end() ? 0 : pid_of(*reaped);
  describe("({}) = {}", pid, result);
  if (result == 0) return 0;
  if (status != nullptr) note_end_noticed(*reaped);
  children.erase(reaped);
  task(this_process()).has_reaped = true;
  if (status != nullptr) write_object(status, status_of(life), "waitpid");
  return result;
}

pid_t wait_for_any(int* status) { return wait_for_child(-1, status, 0); }

pid_t wait_with_usage(pid_t pid, int* status, int options, void* usage) {
  if (usage != nullptr) unsupported("the resource usage of a child");
  return wait_for_child(pid, status, options);
}

}  // namespace

pid_t fork_process(void (*in_child)()) {
  begin_call("fork", Visibility::Changes, {task(this_process()).children.size()});
  if (!is_last_thread()) unsupported("fork in a process that has other threads");
  if (is_in_callback()) unsupported("fork in a constructor, an exit handler or a callback");
  if (!has_default_action(SIGCHLD)) unsupported("fork with an action for SIGCHLD");
  if (const int error = inject_error({EAGAIN, ENOMEM})) return fail_call(error);
  if (task(this_process()).has_reaped)
    assume("A forked child never gets the pid of one that has been reaped.");
  // The child can ask for it.
  disclose_pid(this_process());
  prepare_descriptors_for_fork();
  child_routine.get() = in_child;
  const ProcessId child = spawn_fork(start_child);
  task(this_process()).children.push_back(child);
  describe("() = {}", pid_of(child));
  return pid_of(child);
}

void add_wait_imports(Imports& imports) {
  imports.model("waitpid", wait_for_child);
  imports.model("wait", wait_for_any);
  imports.model("wait4", wait_with_usage);
}

}  // namespace shmcheck::sim
