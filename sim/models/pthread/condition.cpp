// Condition variables, with the way in which a killed waiter wedges glibc's.
//
// glibc 2.25 to 2.40 serves waiters in two groups: those that an earlier signal has passed over, and newer
// ones. Before it turns to the newer group it waits until every member of the older one has woken up. A dead
// member never does. So here a dead waiter stays on the list and can absorb a signal, and then wedges the
// variable.
#include "shmcheck/sim/models/pthread/condition.hpp"

#include <pthread.h>

#include <algorithm>

#include "shmcheck/sim/models/kernel/futexes/wait_queue.hpp"
#include "shmcheck/sim/models/pthread/cancellation.hpp"
#include "shmcheck/sim/models/pthread/lost_wake_ups.hpp"

namespace shmcheck::sim {
namespace {

static_assert(sizeof(Condition) == sizeof(pthread_cond_t));
static_assert(sizeof(ConditionAttributes) == sizeof(pthread_condattr_t));
static_assert(CLOCK_REALTIME == 0 && CLOCK_MONOTONIC == 1);

WaitQueue queue_of(const Condition* condition, Condition::Identity identity) {
  return {condition, identity.attributes.shared != 0, identity.incarnation};
}

bool is_newer(const Waiter& waiter) { return waiter.tag == Waiter::any || waiter.tag == Waiter::dead; }

bool is_older(const Waiter& waiter) {
  return waiter.tag == Waiter::passed_over || waiter.tag == Waiter::dead_and_passed_over;
}

bool is_wedged(const Waiters& waiting, Audience audience) {
  const bool changes_group = std::ranges::any_of(waiting, is_newer) &&
                             (audience == Audience::All || std::ranges::none_of(waiting, is_older));
  return changes_group && std::ranges::any_of(waiting, [](const Waiter& waiter) {
           return !waiter.is_alive() && !is_newer(waiter);
         });
}

void deliver(Waiters& waiting, std::size_t index, Waiters& woken) {
  if (!waiting[index].is_alive()) {
    waiting[index].tag = Waiter::dead_and_woken;
    return;
  }
  woken.push_back(waiting[index]);
  waiting.erase(waiting.begin() + static_cast<std::ptrdiff_t>(index));
}

std::uint32_t wake(WaitQueue& queue, Audience audience) {
  bool wedged = false;
  const std::uint32_t count = queue.change([&](Waiters& waiting, Waiters& woken) {
    const auto awaits_signal = [](const Waiter& waiter) { return waiter.tag != Waiter::dead_and_woken; };
    const auto candidates = static_cast<std::uint32_t>(std::ranges::count_if(waiting, awaits_signal));
    wedged = is_wedged(waiting, audience);
    if (candidates == 0 || wedged) return false;
    if (audience == Audience::One) {
      if (std::ranges::none_of(waiting, is_older)) {
        for (Waiter& waiter : waiting)
          waiter.tag = waiter.is_alive() ? Waiter::passed_over : Waiter::dead_and_passed_over;
      }
      auto picked = std::ranges::find_if(waiting, awaits_signal);
      for (std::uint32_t skipped = choose(candidates); skipped != 0; --skipped)
        picked = std::find_if(picked + 1, waiting.end(), awaits_signal);
      deliver(waiting, static_cast<std::size_t>(picked - waiting.begin()), woken);
    } else {
      for (std::size_t index = waiting.size(); index-- > 0;) deliver(waiting, index, woken);
    }
    return true;
  });
  if (wedged) {
    describe("(wedged by a waiter that was killed, in glibc 2.25 to 2.40)");
    sleep_for_ever();
  }
  return count;
}

int take_back(Mutex* mutex, std::string_view operation) {
  describe("(taking its mutex back)");
  int error = 0;
  without_cancellation([&] { error = lock_mutex(mutex, operation); });
  return error;
}

int cond_init(Condition* condition, const ConditionAttributes* attributes) {
  return init_condition(condition, read_attributes(attributes, "pthread_cond_init"), "pthread_cond_init");
}

int cond_destroy(Condition* condition) { return destroy_condition(condition, "pthread_cond_destroy"); }

int cond_signal(Condition* condition) {
  return signal_condition(condition, Audience::One, "pthread_cond_signal");
}

int cond_broadcast(Condition* condition) {
  return signal_condition(condition, Audience::All, "pthread_cond_broadcast");
}

int cond_wait(Condition* condition, Mutex* mutex) {
  return wait_for_condition(condition, mutex, std::nullopt, nullptr, "pthread_cond_wait");
}

int cond_timedwait(Condition* condition, Mutex* mutex, const timespec* time) {
  check_read(time, sizeof *time, "pthread_cond_timedwait");
  return wait_for_condition(condition, mutex, std::nullopt, time, "pthread_cond_timedwait");
}

int cond_clockwait(Condition* condition, Mutex* mutex, clockid_t clock, const timespec* time) {
  check_read(time, sizeof *time, "pthread_cond_clockwait");
  return wait_for_condition(condition, mutex, clock, time, "pthread_cond_clockwait");
}

}  // namespace

int init_condition(Condition* condition, ConditionAttributes attributes, std::string_view operation) {
  require_no_waiter(condition, operation);
  write_object(condition, Condition{.identity = {attributes, new_incarnation()}}, operation);
  return 0;
}

int destroy_condition(Condition* condition, std::string_view operation) {
  begin_use(condition, operation);
  WaitQueue queue = queue_of(condition, read_object(&condition->identity, operation));
  describe("(in glibc 2.25 and later, until a killed waiter leaves)");
  await([&] {
    const bool is_empty = queue.is_empty();
    require_no_waiter(condition, operation);
    return is_empty;
  });
  mark_destroyed(condition, sizeof *condition, operation);
  return conclude(0);
}

int signal_condition(Condition* condition, Audience audience, std::string_view operation) {
  begin_use(condition, operation);
  const Condition::Identity identity = read_object(&condition->identity, operation);
  if (can_lose_waiters(condition, identity.attributes.shared != 0))
    assume("No process is killed in the middle of signalling a condition variable.");
  WaitQueue queue = queue_of(condition, identity);
  describe("(wakes {})", wake(queue, audience));
  return 0;
}

int wait_for_condition(Condition* condition, Mutex* mutex, std::optional<clockid_t> clock,
                       const timespec* time, std::string_view operation) {
  begin_use(condition, operation);
  const Condition::Identity identity = read_object(&condition->identity, operation);
  const std::optional<Patience> patience =
      time == nullptr ? Patience{}
                      : patience_until(clock.value_or(identity.attributes.clock), time, operation);
  if (!patience) return conclude(EINVAL);

  require_not_destroyed(mutex, operation);
  const MutexAttributes attributes = read_object(&mutex->attributes, operation);
  if (attributes.type != PTHREAD_MUTEX_ERRORCHECK && attributes.robust == 0) require_held(mutex, operation);
  const Awaiting awaiting(mutex);
  WaitQueue queue = queue_of(condition, identity);
  bool has_two_mutexes = false;
  queue.join(OnDeath::Stays, Waiter::any, [&](const Waiter& other) {
    has_two_mutexes |= other.is_alive() && awaited_by(other.thread) != awaited_by(thread_key());
  });
  if (has_two_mutexes) end_with_misuse(operation, "while another thread waits there with another mutex");
  if (const int error = unlock_mutex(mutex, operation)) {
    WaitQueue::leave();
    return conclude(error);
  }
  if (in_shared_memory(condition) || in_shared_memory(mutex)) crash_point();
  if (identity.attributes.shared == 0 && in_shared_memory(condition)) describe_private_sleep();
  if (wakes_spuriously(*patience)) {
    // A signal that comes before the waiter leaves is the same execution as an ordinary wake-up. So leave
    // last, except that a thread can be in only one queue.
    const bool leaves_first = queues_waiters(mutex, operation);
    if (leaves_first && !WaitQueue::leave()) discard_if_searching();
    const int error = take_back(mutex, operation);
    if (!leaves_first && !WaitQueue::leave()) discard_if_searching();
    return conclude(error);
  }
  const WaitEnd end = WaitQueue::sleep(*patience);
  // POSIX lets no cancelled thread use up a signal.
  if (end == WaitEnd::Done && is_call_cancelled()) wake(queue, Audience::One);
  if (const int error = take_back(mutex, operation)) return conclude(error);
  return conclude(end == WaitEnd::TimedOut ? ETIMEDOUT : 0);
}

void add_condition_imports(Imports& imports) {
  imports.model("pthread_cond_init", cond_init);
  imports.model("pthread_cond_destroy", cond_destroy);
  imports.model("pthread_cond_signal", cond_signal);
  imports.model("pthread_cond_broadcast", cond_broadcast);
  imports.model("pthread_cond_wait", cond_wait);
  imports.model("pthread_cond_timedwait", cond_timedwait);
  imports.model("pthread_cond_clockwait", cond_clockwait);

  using A = ConditionAttributes;
  imports.model("pthread_condattr_init", reset_attributes<A>);
  imports.model("pthread_condattr_destroy", destroy_attributes);
  imports.model("pthread_condattr_setpshared", set_attribute<A, &A::shared, PTHREAD_PROCESS_SHARED>);
  imports.model("pthread_condattr_getpshared", get_attribute<A, &A::shared>);
  imports.model("pthread_condattr_setclock", set_attribute<A, &A::clock, CLOCK_MONOTONIC>);
  imports.model("pthread_condattr_getclock", get_attribute<A, &A::clock>);
}

}  // namespace shmcheck::sim
