#include "shmcheck/sim/models/pthread/objects.hpp"

#include "shmcheck/sim/api/locals.hpp"
#include "shmcheck/sim/models/kernel/clocks.hpp"
#include "shmcheck/sim/models/kernel/futexes/wait_queue.hpp"

namespace shmcheck::sim {

bool can_miss_releases(const void* object, bool process_shared) {
  return !process_shared && in_shared_memory(object);
}

std::optional<Patience> patience_until(clockid_t clock, const timespec* time, std::string_view operation) {
  if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC) return std::nullopt;
  const timespec deadline = read_object(time, operation);
  // Only the nanoseconds can be invalid: negative seconds are a time in the past.
  if (!is_valid({.tv_sec = 0, .tv_nsec = deadline.tv_nsec})) return std::nullopt;
  return Patience{.deadline_ns = deadline_ns(clock, deadline)};
}

WaitEnd acquire(const void* object, bool process_shared, FunctionRef<bool()> attempt,
                const Patience& patience) {
  if (has_run_out(patience)) return attempt() ? WaitEnd::Done : WaitEnd::TimedOut;
  if (!can_miss_releases(object, process_shared)) return await(attempt, patience);

  WaitQueue queue(object, false);
  while (!attempt()) {
    queue.join(OnDeath::Leaves);
    if (attempt()) {
      WaitQueue::leave();
      break;
    }
    describe_private_sleep();
    if (const WaitEnd end = WaitQueue::sleep(patience); end != WaitEnd::Done) return end;
  }
  return WaitEnd::Done;
}

void announce_release(const void* object, bool process_shared) {
  if (can_miss_releases(object, process_shared)) WaitQueue(object, false).wake(max_threads);
}

void describe_private_sleep() { describe("(not process-shared, so no other process can wake it)"); }

void sleep_for_ever() {
  for (;;) await_once(make<Cell>());
}

}  // namespace shmcheck::sim
