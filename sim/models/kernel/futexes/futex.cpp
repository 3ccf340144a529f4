// The futex system call: waiting and waking, with and without a bit set.
#include <linux/futex.h>

#include <algorithm>
#include <cerrno>

#include "shmcheck/sim/api/clock.hpp"
#include "shmcheck/sim/api/interruptions.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/clocks.hpp"
#include "shmcheck/sim/models/kernel/fail_with.hpp"
#include "shmcheck/sim/models/kernel/futexes/futexes.hpp"
#include "shmcheck/sim/models/kernel/futexes/object_calls.hpp"
#include "shmcheck/sim/models/kernel/futexes/wait_queue.hpp"

namespace shmcheck::sim {
namespace {

struct Request {
  const std::uint32_t* word;
  int command;
  bool shared;
  bool realtime;
  std::uint32_t value;
  const timespec* timeout;
  std::uint32_t bits;
};

/// As the kernel returns it: an error is negative.
using FutexResult = int;
/// Linux's ERESTARTSYS: the thread has left the queue to take a signal.
constexpr FutexResult must_restart = -512;

FutexQueue queue_of(const Request& request) { return WaitQueue::name_of(request.word, request.shared); }

FutexResult sleep_if_unchanged(const Request& request, const Patience& patience) {
  const Target word(request.word, sizeof *request.word);
  if (const std::optional<WaitEnd> end = await_change(word, request.value, queue_of(request), patience))
    return *end == WaitEnd::Done ? -EAGAIN : -ETIMEDOUT;
  if (!peek(word, request.value)) return -EAGAIN;
  const model::EventId compared = write_just_read();
  WaitQueue queue(request.word, request.shared);
  queue.join(OnDeath::Leaves, request.bits);
  fence(Order::SeqCst);
  // The kernel compares and enqueues atomically. If the word was written in between, discard: in another
  // execution the first load reads that write.
  if (load(word) != request.value || write_just_read() != compared) discard_execution();
  switch (queue.sleep(patience)) {
    case WaitEnd::TimedOut: return -ETIMEDOUT;
    case WaitEnd::Interrupted: return choose(2) == 0 ? -EINTR : 0;
    case WaitEnd::Signalled: return must_restart;
    case WaitEnd::Done: break;
  }
  return 0;
}

FutexResult sleep_through_restarts(const Request& request, const Patience& patience) {
  for (;;) {
    const FutexResult result = sleep_if_unchanged(request, patience);
    if (result != must_restart) return result;
    const Handled handled = serve_waiting_thread();
    if (handled == Handled::WithoutRestart || (handled == Handled::WithRestart && patience.deadline_ns))
      return -EINTR;
    fence(Order::SeqCst);
  }
}

FutexResult serve(const Request& request, bool waits) {
  Patience patience{.interruptible = true, .on_signal = OnSignal::Returns};
  if (waits && request.timeout != nullptr) {
    const timespec time = read_object(request.timeout, "futex");
    if (!is_valid(time)) return -EINVAL;
    patience.deadline_ns = request.command == FUTEX_WAIT
                               ? current_time_ns() + duration_ns(time)
                               : deadline_ns(request.realtime ? CLOCK_REALTIME : CLOCK_MONOTONIC, time);
  }
  if (request.realtime && request.command != FUTEX_WAIT_BITSET) return -ENOSYS;
  if (request.bits == 0 || reinterpret_cast<std::uintptr_t>(request.word) % sizeof *request.word != 0)
    return -EINVAL;

  // The kernel wakes one waiter before it looks at the count.
  const int count = std::max(static_cast<int>(request.value), 1);
  if (!waits) note_futex_wake(queue_of(request), count >= int{max_threads} && request.bits == Waiter::any);
  fence(Order::SeqCst);
  const FutexResult outcome =
      waits ? sleep_through_restarts(request, patience)
            : static_cast<FutexResult>(WaitQueue(request.word, request.shared).wake(count, request.bits));
  fence(Order::SeqCst);
  return outcome;
}

}  // namespace

long plain_futex_call(const SystemCallArguments& arguments) {
  const auto operation = static_cast<int>(arguments[1]);
  const int command = operation & FUTEX_CMD_MASK;
  const bool waits = command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
  const bool has_bits = command == FUTEX_WAIT_BITSET || command == FUTEX_WAKE_BITSET;
  const Request request{.word = reinterpret_cast<const std::uint32_t*>(arguments[0]),
                        .command = command,
                        .shared = (operation & FUTEX_PRIVATE_FLAG) == 0,
                        .realtime = (operation & FUTEX_CLOCK_REALTIME) != 0,
                        .value = static_cast<std::uint32_t>(arguments[2]),
                        .timeout = reinterpret_cast<const timespec*>(arguments[3]),
                        .bits = has_bits ? static_cast<std::uint32_t>(arguments[5]) : Waiter::any};
  if (!waits && !has_bits && command != FUTEX_WAKE) unsupported(text("futex operation {}", command));

  const bool others_notice = request.shared && in_shared_memory(request.word);
  begin_call(waits ? "futex wait" : "futex wake", others_notice ? Visibility::Changes : Visibility::Observes,
             {static_cast<std::uint64_t>(arguments[0]), static_cast<std::uint32_t>(operation), request.value,
              request.bits});
  describe_place(request.word, sizeof *request.word);
  const std::string_view what = waits ? "while" : "at most";
  const std::string_view scope = request.shared ? "" : ", private";
  describe("({} {}{})", what, static_cast<int>(request.value), scope);
  const FutexResult outcome = serve(request, waits);
  if (outcome >= 0) {
    describe("({} {}{}) = {}", what, static_cast<int>(request.value), scope, outcome);
    return outcome;
  }
  describe("({} {}{}) = -1 {}", what, static_cast<int>(request.value), scope, error_name(-outcome));
  return fail_with(-outcome);
}

}  // namespace shmcheck::sim
