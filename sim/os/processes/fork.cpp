// fork, and waiting for children.
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "shmcheck/sim/engine/engine.hpp"
#include "shmcheck/sim/engine/spawn.hpp"
#include "shmcheck/sim/memory/access.hpp"
#include "shmcheck/sim/memory/heap.hpp"
#include "shmcheck/sim/os/file_system.hpp"
#include "shmcheck/sim/os/processes/table.hpp"
#include "shmcheck/sim/sync/sync.hpp"

namespace shmcheck::sim {
namespace {

int fail_call(int error) {
  errno = error;
  describe("() = -1 {}", strerrorname_np(error));
  return -1;
}

/// What `pthread_atfork` was given. It is in the program's heap, so that `fork` copies it.
struct ForkHandlers {
  const void* before;
  const void* in_parent;
  const void* in_child;
  const ForkHandlers* earlier;
};

ProcessLocal<const ForkHandlers*> latest_fork_handlers;
ProcessLocal<bool> has_unordered_handlers;

int register_fork_handlers(const void* before, const void* in_parent, const void* in_child) {
  const ForkHandlers*& latest = latest_fork_handlers.get();
  latest = new (heap_allocate(sizeof(ForkHandlers))) ForkHandlers{before, in_parent, in_child, latest};
  // With threads, the order of the list would depend on the order in which a graph is replayed.
  if (process_is_threaded() && latest->earlier != nullptr) has_unordered_handlers.get() = true;
  return 0;
}

/// The earliest first.
void run_after_fork(const ForkHandlers* handlers, const void* ForkHandlers::*which) {
  if (handlers == nullptr) return;
  run_after_fork(handlers->earlier, which);
  if (handlers->*which != nullptr) call_program(handlers->*which);
}

void start_child(void* /*unused*/) {
  adopt_descriptors_after_fork();
  reset_thread_after_fork();
  run_after_fork(latest_fork_handlers.get(), &ForkHandlers::in_child);
  shmcheck_resume_program();
}

pid_t make_child() {
  begin_call("fork", Visibility::Changes, {task(this_process()).children.size()});
  if (!is_last_thread()) unsupported("fork in a process that has other threads");
  if (running().callbacks != 0) unsupported("fork in a constructor, an exit handler or a callback");
  if (has_unordered_handlers.get()) unsupported("fork after several calls of pthread_atfork among threads");
  if (!has_default_action(SIGCHLD)) unsupported("fork with an action for SIGCHLD");
  if (const int error = inject_error({EAGAIN, ENOMEM})) return fail_call(error);
  prepare_descriptors_for_fork();
  const ProcessId child = spawn_fork(start_child);
  task(this_process()).children.push_back(child);
  describe("() = {}", pid_of(child));
  return pid_of(child);
}

pid_t fork_process() {
  const ForkHandlers* const latest = latest_fork_handlers.get();
  for (const ForkHandlers* handlers = latest; handlers != nullptr; handlers = handlers->earlier) {
    if (handlers->before != nullptr) call_program(handlers->before);
  }
  const pid_t child = make_child();
  const int error = errno;
  run_after_fork(latest, &ForkHandlers::in_parent);
  errno = error;
  return child;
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
  children.erase(reaped);
  if (status != nullptr) write_object(status, status_of(life), "waitpid");
  return result;
}

pid_t wait_for_any(int* status) { return wait_for_child(-1, status, 0); }

pid_t wait_with_usage(pid_t pid, int* status, int options, void* usage) {
  if (usage != nullptr) unsupported("the resource usage of a child");
  return wait_for_child(pid, status, options);
}

}  // namespace

void add_fork_imports(Imports& imports) {
  imports.model("fork", fork_process);
  imports.model("__register_atfork", register_fork_handlers);
  imports.model("waitpid", wait_for_child);
  imports.model("wait", wait_for_any);
  imports.model("wait4", wait_with_usage);
}

}  // namespace shmcheck::sim
