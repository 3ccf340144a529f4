// Opens and closes calls on synchronisation objects, and waits for such objects.
#include "shmcheck/sim/sync/objects.hpp"

#include <cstring>

#include "shmcheck/sim/engine/locals.hpp"
#include "shmcheck/sim/libc/time.hpp"
#include "shmcheck/sim/sync/wait_queue.hpp"

namespace shmcheck::sim {

bool can_miss_releases(const void* object, bool process_shared) {
  return !process_shared && in_shared_memory(object);
}

bool in_shared_memory(const void* address) { return byte_identity(address) != address_identity(address); }

void begin_call_on(const void* object, std::size_t size, std::string_view operation) {
  begin_call(operation, in_shared_memory(object) ? Visibility::Changes : Visibility::Observes,
             {reinterpret_cast<std::uintptr_t>(object)});
  describe_place(object, size);
}

std::string_view error_name(int error) { return error == 0 ? "0" : strerrorname_np(error); }

int conclude(int error) {
  describe("() = {}", error_name(error));
  return error;
}

std::optional<Patience> patience_until(clockid_t clock, const timespec* time, std::string_view operation) {
  if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC) return std::nullopt;
  const timespec deadline = read_object(time, operation);
  // Negative seconds are merely long ago.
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
      queue.leave();
      break;
    }
    describe_private_sleep();
    if (const WaitEnd end = queue.sleep(patience); end != WaitEnd::Done) return end;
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
