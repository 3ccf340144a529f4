// The futex system call: waiting and waking, with and without a bit set, and the calls on two words.
#include <linux/futex.h>

#include <algorithm>
#include <array>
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

bool is_aligned(const std::uint32_t* word) { return layout::address(word) % sizeof *word == 0; }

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
  switch (WaitQueue::sleep(patience)) {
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
    if (handled >= Handled::WithoutRestart || (handled == Handled::WithRestart && patience.deadline_ns))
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
  if (request.bits == 0 || !is_aligned(request.word)) return -EINVAL;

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

std::uint32_t wake_any(const std::uint32_t* word, bool shared, std::uint32_t count) {
  note_futex_wake(WaitQueue::name_of(word, shared), false);
  return WaitQueue(word, shared).wake(std::max(static_cast<int>(count), 1));
}

/// The fields of `code` are as FUTEX_OP puts them.
FutexResult change_and_wake(const Request& request, const std::uint32_t* other, std::uint32_t other_count,
                            std::uint32_t code) {
  const auto signed_field = [&](int shift) { return static_cast<int>(code << (20 - shift)) >> 20; };
  const std::uint32_t change = code >> 28 & 7;
  const std::uint32_t comparison = code >> 24 & 15;
  const std::uint32_t operand = code >> 31 != 0 ? 1U << (signed_field(12) & 31) : signed_field(12);
  if (change > FUTEX_OP_XOR) return -ENOSYS;
  const auto old = static_cast<int>(update({other, sizeof *other}, Order::AcquireRelease, [&](Value value) {
    const auto word = static_cast<std::uint32_t>(value);
    return std::optional<Value>(
        std::array{operand, word + operand, word | operand, word & ~operand, word ^ operand}[change]);
  }));
  if (comparison > FUTEX_OP_CMP_GE) return -ENOSYS;
  fence(Order::SeqCst);
  const int bound = signed_field(0);
  const std::array holds{old == bound, old != bound, old<bound, old <= bound, old> bound, old >= bound};
  const std::uint32_t woken = wake_any(request.word, request.shared, request.value);
  return static_cast<FutexResult>(woken +
                                  (holds[comparison] ? wake_any(other, request.shared, other_count) : 0));
}

FutexResult serve_on_two_words(const Request& request, const SystemCallArguments& arguments) {
  const auto other_count = static_cast<std::uint32_t>(arguments[3]);
  const auto* other = reinterpret_cast<const std::uint32_t*>(arguments[4]);
  const auto last = static_cast<std::uint32_t>(arguments[5]);
  if (request.realtime) return -ENOSYS;
  if (!is_aligned(request.word) || !is_aligned(other)) return -EINVAL;
  fence(Order::SeqCst);
  if (request.command == FUTEX_WAKE_OP) return change_and_wake(request, other, other_count, last);
  if (static_cast<int>(request.value | other_count) < 0) return -EINVAL;
  const Target word(request.word, sizeof *request.word);
  const bool compares = request.command == FUTEX_CMP_REQUEUE;
  WaitQueue queue(request.word, request.shared);
  // The kernel compares and moves atomically, so nobody may have begun to wait since the comparison.
  const std::optional<Value> listed = compares ? std::optional(queue.waiters()) : std::nullopt;
  if (compares && load(word) != last) return -EAGAIN;
  note_futex_wake(queue_of(request), false);
  note_futex_wake(WaitQueue::name_of(other, request.shared), false);
  WaitQueue target(other, request.shared);
  const std::uint32_t count = queue.wake_and_move(request.value, other_count, target, listed);
  fence(Order::SeqCst);
  return static_cast<FutexResult>(count);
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
  const bool has_two_words =
      command == FUTEX_REQUEUE || command == FUTEX_CMP_REQUEUE || command == FUTEX_WAKE_OP;
  if (!waits && !has_bits && !has_two_words && command != FUTEX_WAKE)
    unsupported(text("futex operation {}", command));

  const bool others_notice = request.shared && in_shared_memory(request.word);
  begin_call(waits ? "futex wait" : "futex wake", others_notice ? Visibility::Changes : Visibility::Observes,
             {static_cast<std::uint64_t>(arguments[0]), static_cast<std::uint32_t>(operation), request.value,
              request.bits});
  describe_place(request.word, sizeof *request.word);
  const std::string_view what = waits ? "while" : "at most";
  const std::string_view scope = request.shared ? "" : ", private";
  describe("({} {}{})", what, static_cast<int>(request.value), scope);
  const FutexResult outcome = has_two_words ? serve_on_two_words(request, arguments) : serve(request, waits);
  if (outcome >= 0) {
    describe("({} {}{}) = {}", what, static_cast<int>(request.value), scope, outcome);
    return outcome;
  }
  describe("({} {}{}) = -1 {}", what, static_cast<int>(request.value), scope, error_name(-outcome));
  return fail_with(-outcome);
}

}  // namespace shmcheck::sim
