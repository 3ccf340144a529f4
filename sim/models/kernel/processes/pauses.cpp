// A child gets its parent's memory and descriptors as they are at one instant. Which instant that is for the
// other threads must be in the graph, so the thread that forks asks each to pause, and waits until it has.
// None of this orders the parent's own memory. `membarrier` does the same, and each thread makes a fence.
#include <linux/membarrier.h>
#include <sys/syscall.h>

#include <map>

#include "shmcheck/sim/api/interruptions.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/fail_with.hpp"
#include "shmcheck/sim/models/kernel/processes/table.hpp"
#include "shmcheck/sim/models/kernel/signals.hpp"
#include "shmcheck/sim/models/kernel/system_calls.hpp"

namespace shmcheck::sim {
namespace {

enum PauseState : std::uint8_t { Runs, IsAsked, IsAskedToFence, HasPaused };

struct Pause {
  /// A `PauseState`.
  Cell state;
  /// Written after all that the thread has done before its latest pause.
  Cell* past = nullptr;
  /// Of a process: 1 while one of its threads has paused the others.
  Cell is_forking;
};

struct Pauses {
  std::pmr::map<ThreadId, Pause> by_thread{arena()};
};
ExecutionLocal<Pauses> pauses;

Pause& pause_of(ThreadId thread) { return pauses.get().by_thread[thread]; }

constexpr Patience while_pausing{.on_signal = OnSignal::Ignores};

void pause_from(ThreadId thread, PauseState request, std::pmr::vector<ThreadId>& paused) {
  if (thread != this_thread()) {
    Cell& state = pause_of(thread).state;
    store(state, request);
    await([&] { return load(state) == HasPaused || load(task(thread).ended) != 0; }, while_pausing);
    paused.push_back(thread);
  }
  // The thread stands still, and so does its list.
  for (const ThreadId next : threads_spawned_by(thread)) pause_from(next, request, paused);
}

ProcessLocal<bool> may_use_membarrier;

int model_membarrier(int command, unsigned flags) {
  if (flags != 0) return fail_with(EINVAL);
  if (command == MEMBARRIER_CMD_QUERY)
    return MEMBARRIER_CMD_PRIVATE_EXPEDITED | MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED;
  if (command == MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) {
    if (!may_use_membarrier.get()) write_object(&may_use_membarrier.get(), true, "membarrier");
    return 0;
  }
  if (command != MEMBARRIER_CMD_PRIVATE_EXPEDITED) unsupported(text("membarrier with command {}", command));
  if (!read_object(&may_use_membarrier.get(), "membarrier")) return fail_with(EPERM);
  begin_call("membarrier", Visibility::Observes);
  describe("()");
  fence(Order::SeqCst);
  resume_other_threads(pause_other_threads(true));
  fence(Order::SeqCst);
  return 0;
}

}  // namespace

void add_barrier_call(Imports& imports) { add_system_call<model_membarrier>(imports, SYS_membarrier); }

bool can_be_paused() { return interruptions().pauses_threads && process_is_threaded(); }
bool is_asked_to_pause() { return load(pause_of(this_thread()).state) != Runs; }

void pause_for_fork() {
  Pause& self = pause_of(this_thread());
  begin_step("is here");
  const bool fences = load(self.state) == IsAskedToFence;
  describe("when another thread {}", fences ? "calls membarrier" : "makes a child");
  if (fences) fence(Order::SeqCst);
  store(*(self.past = &make<Cell>()), 1, Order::Release);
  store(self.state, HasPaused);
  await([&] { return load(self.state) != HasPaused; }, while_pausing);
}

PausedThreads pause_other_threads(bool with_fences) {
  if (is_last_thread()) return {};
  if (!interruptions().pauses_threads) require_refinements({.interruptions = {.pauses_threads = true}});
  // Another thread may be forking too, and waiting for this one to pause.
  const SignalSet mask = signal_mask();
  set_signal_mask(~SignalSet{0});
  await([] {
    return update(pause_of(this_process()).is_forking, Order::Relaxed,
                  [](Value old) { return old == 0 ? std::optional<Value>(1) : std::nullopt; }) == 0;
  });
  set_signal_mask(mask);
  auto& paused = make<std::pmr::vector<ThreadId>>(arena());
  pause_from(this_process(), with_fences ? IsAskedToFence : IsAsked, paused);
  return paused;
}

std::span<Cell* const> pasts_of(PausedThreads threads) {
  auto& pasts = make<std::pmr::vector<Cell*>>(arena());
  for (const ThreadId thread : threads)
    pasts.push_back(task(thread).ended.latest != model::none ? &task(thread).ended : pause_of(thread).past);
  return pasts;
}

void resume_other_threads(PausedThreads threads) {
  if (threads.empty()) return;
  for (const ThreadId thread : threads) store(pause_of(thread).state, Runs);
  store(pause_of(this_process()).is_forking, 0);
}

}  // namespace shmcheck::sim
