// fork: a child with a copy of the caller's memory, descriptors and signal actions.
#include <cerrno>
#include <cstring>

#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/models/kernel/fail_with.hpp"
#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/models/kernel/processes/table.hpp"
#include "shmcheck/sim/models/kernel/signals.hpp"

namespace shmcheck::sim {
namespace {

/// The parent sets it, and the child has a copy.
struct ChildStart {
  void (*routine)();
  void (*on_thread_end)(int);
  std::span<Cell* const> pasts;
  bool is_death_test;
};

ThreadLocal<ChildStart> child_start;

void start_child(void* /*unused*/) {
  const ChildStart start = child_start.get();
  if (start.is_death_test) begin_death_test();
  adopt_descriptors_after_fork();
  for (Cell* past : start.pasts) {
    Value unused = 0;
    await_once(*past, unused, {.on_signal = OnSignal::Ignores});
  }
  take_interruptions();
  start.routine();
  resume_program(start.on_thread_end);
}

}  // namespace

pid_t fork_process(void (*in_child)(), void (*on_thread_end)(int)) {
  begin_call("fork", Visibility::Changes, {own_children()});
  if (is_in_callback()) unsupported("fork in a constructor, a signal or exit handler, or a callback");
  if (const int error = inject_error({EAGAIN, ENOMEM})) {
    describe("() = -1 {}", strerrorname_np(error));
    return fail_with(error);
  }
  // The child can ask for it.
  disclose_pid(this_process());
  const PausedThreads paused = pause_other_threads();
  prepare_descriptors_for_fork();
  child_start.get() = {in_child, on_thread_end, pasts_of(paused), is_forking_death_test()};
  const ProcessId child = spawn_fork(start_child);
  pass_on_actions(child, false);
  describe("() = {}", pid_of(child));
  add_child(child);
  resume_other_threads(paused);
  return pid_of(child);
}

}  // namespace shmcheck::sim
