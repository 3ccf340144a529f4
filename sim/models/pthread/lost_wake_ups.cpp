// Waiters are in no queue, so that executions without a death cost nothing. A dying thread instead names, in
// a cell, a release whose wake-up it could have taken with it. A waiter that could have been asleep before
// that release then chooses whether it was.
#include "shmcheck/sim/models/pthread/lost_wake_ups.hpp"

#include <map>

#include "shmcheck/sim/api/processes.hpp"
#include "shmcheck/sim/models/kernel/futexes/wait_queue.hpp"
#include "shmcheck/sim/models/pthread/objects.hpp"

namespace shmcheck::sim {
namespace {

struct OwnWakeUps {
  /// While the thread waits: for what, and since when.
  const void* awaited;
  const WakeRules* rules;
  Moment since;
  /// The thread's latest release, and that object's `loss_at`.
  Moment release;
  Cell* released;
};

struct Losses {
  std::pmr::map<std::uint64_t, Cell> by_identity{arena()};
};

ThreadLocal<OwnWakeUps> own_wake_ups;
ExecutionLocal<Losses> losses;

/// Holds the release whose wake-up is lost, or 0.
Cell& loss_at(const void* object) { return losses.get().by_identity[byte_identity(object)]; }

Value as_value(Moment release) { return Value{release.thread + 1} << 32 | release.events; }

Moment as_moment(Value loss) {
  return {static_cast<ThreadId>(loss >> 32) - 1, static_cast<std::uint32_t>(loss)};
}

void lose(Cell& loss, Moment release) {
  assume(
      "Only one wake-up of a mutex or semaphore is lost at a time, and the next wakes all of its sleepers.");
  store(loss, as_value(release));
}

}  // namespace

bool can_lose_waiters(const void* object, bool process_shared) {
  return process_shared && can_kill_processes() && in_shared_memory(object);
}

WaitEnd acquire_or_sleep(const void* object, const WakeRules& rules, FunctionRef<bool()> attempt,
                         const Patience& patience) {
  if (has_run_out(patience)) return attempt() ? WaitEnd::Done : WaitEnd::TimedOut;
  Cell& loss = loss_at(object);
  const Moment start = own_wake_ups.get().since = this_moment();
  own_wake_ups.get().awaited = object;
  own_wake_ups.get().rules = &rules;
  Value known = 0;
  bool is_asleep = false;
  bool has_tried = false;
  bool was_busy = false;
  const auto attempt_if_awake = [&] {
    if (std::exchange(has_tried, true) && !is_asleep) crash_point();
    const Value lost = load(loss);
    if (std::exchange(known, lost) != lost)
      is_asleep = lost != 0 && could_precede(start, as_moment(lost)) && choose(2) == 1;
    if (is_asleep && rules.always_wakes) is_asleep = rules.latest_release(object) == as_moment(lost);
    if (is_asleep) describe("(its wake-up was lost with a process that was killed)");
    if (is_asleep) return false;
    if (attempt()) return true;
    was_busy = true;
    return false;
  };
  crash_point();
  const WaitEnd end = await(attempt_if_awake, patience);
  own_wake_ups.get().awaited = nullptr;
  if (was_busy && known != 0 && !rules.always_wakes) store(loss, 0);
  return end;
}

void note_release(const void* object) {
  own_wake_ups.get().release = last_event();
  own_wake_ups.get().released = &loss_at(object);
}

void lose_wake_ups() {
  const OwnWakeUps own = own_wake_ups.get();
  // The object itself may be gone by now.
  if (own.released != nullptr && could_have_died_at(own.release)) lose(*own.released, own.release);
  if (own.awaited != nullptr) {
    const std::optional<Moment> release = own.rules->latest_release(own.awaited);
    if (release && could_precede(own.since, *release) && is_recent(*release))
      lose(loss_at(own.awaited), *release);
  } else if (awaited_by(thread_key()) != 0 && !can_kill_processes()) {
    assume(
        "A thread that waits for a lock or semaphore when its process exits takes no wake-up from others.");
  }
}

}  // namespace shmcheck::sim
