// Every duration is a whole number of ticks or a little less, so states hold only the ticks that are left.
#include "shmcheck/tests/oracle/loop_time.hpp"

#include <algorithm>

namespace shmcheck::oracle::loops {
namespace {

constexpr int ticks_per_second = 2;

bool has_bit(unsigned bits, int thread) { return (bits >> thread & 1) != 0; }

bool is_anything_pending(const State& state) {
  return !state.lease.has_expired || std::ranges::any_of(state.threads, [](const ThreadState& thread) {
    return thread.sleep_ticks_left > 0 || !thread.timer.has_expired;
  });
}

int about_to_wake(const State& state) {
  return static_cast<int>(std::ranges::count(state.threads, 1, &ThreadState::sleep_ticks_left));
}

}  // namespace

void Activity::note(const Program& program, const State& state, const Step& step) {
  const Code& code = program.threads[step.thread];
  const ThreadState& after = step.after.threads[step.thread];
  const Loop loop = loop_around(code, state.threads[step.thread].at);
  const unsigned bit = 1U << step.thread;
  runnable |= bit;
  if (loop == Loop::None || !after.is_live() || loop_around(code, after.at) == Loop::None) return;
  looping |= bit;
  if (loop == Loop::Endless) spinning |= bit;
}

Countdown Time::countdown(int ticks) const {
  return {static_cast<std::uint8_t>(timing_ == Timing::Free ? 0 : ticks), false};
}

void Time::sleep(State& state, int thread, int ticks) const {
  if (timing_ == Timing::Free || has_bit(state.running_ahead, thread)) return;
  state.threads[thread].sleep_ticks_left = static_cast<std::uint8_t>(ticks);
}

void Time::note_step(State& state, int thread) const {
  if (timing_ == Timing::Possible) state.threads[thread].lag = 0;
  if (!has_bit(state.running_ahead, thread)) state.running_ahead = 0;
}

void Time::note_failed_attempts(State& state, const Activity& activity) const {
  for (int id = 0; timing_ == Timing::Possible && id < MaxThreads; ++id) {
    if (!has_bit(activity.runnable | activity.expiring, id)) state.threads[id].lag = 0;
  }
}

void Time::note_reading(State& state, int thread) {
  state.threads[thread].lag = 0;
  state.is_clock_current = true;
}

bool Time::is_settled(const State& state, int thread) const {
  const ThreadState& self = state.threads[thread];
  if (timing_ != Timing::Certain || self.phase != Phase::Ready) return true;
  const Instruction& next = program_.threads[thread][self.at];
  switch (next.operation) {
    case Nap: return next.operand == 0;
    case Sleep: return next.operand == 0 || self.lag == 0 || has_bit(state.running_ahead, thread);
    // The clock never goes back, so a reading brings a slow thread up to the one before it.
    case StartTimer:
    case Expired: return self.lag == 0 || state.is_clock_current;
    case TimedLock:
    case TimedWait: return self.lag == 0;
    default: return true;
  }
}

bool Time::is_in_timed_wait(const State& state, int thread) const {
  if (state.threads[thread].phase != Phase::Waiting) return false;
  const Operation operation = program_.threads[thread][state.threads[thread].at].operation;
  return operation == TimedLock || operation == TimedWait;
}

bool Time::may_expire(const State& state, int thread, const Activity& activity) const {
  return is_in_timed_wait(state, thread) && state.threads[thread].timer.ticks_left == 0 &&
         !has_bit(activity.runnable, thread) &&
         (timing_ != Timing::Possible || (activity.runnable & ~activity.looping) == 0);
}

State Time::advanced(State state) const {
  const auto count_down = [&](Countdown& timer) {
    const bool was_due = timer.ticks_left == 0;
    if (!was_due) --timer.ticks_left;
    if (was_due || (timing_ == Timing::Certain && timer.ticks_left == 0)) timer.has_expired = true;
  };
  count_down(state.lease);
  for (ThreadState& thread : state.threads) {
    count_down(thread.timer);
    if (thread.sleep_ticks_left > 0) --thread.sleep_ticks_left;
  }
  state.is_clock_current = false;
  return state;
}

std::optional<State> Time::tick_past(const State& state, const Activity& activity) const {
  const bool is_certain = timing_ == Timing::Certain;
  if (timing_ == Timing::Free || !is_anything_pending(state)) return std::nullopt;
  if (is_certain && (has_broken_a_rule(state) || about_to_wake(state) == 0)) return std::nullopt;
  const unsigned runnable = (activity.runnable & ~(is_certain ? 0 : activity.spinning)) | activity.expiring;
  // A thread may be a second behind one that is itself a second behind.
  const int longest_lag = ticks_per_second * (static_cast<int>(program_.threads.size()) - 1);
  State after = advanced(state);
  for (int id = 0; id < MaxThreads; ++id) {
    const ThreadState& thread = state.threads[id];
    if (is_certain && is_in_timed_wait(state, id) && thread.timer.ticks_left <= 1) return std::nullopt;
    if (has_bit(runnable, id) && thread.lag == (is_certain ? 1 : longest_lag)) return std::nullopt;
    // A blocked thread takes its time from whoever frees it, which may be a slow one.
    const bool is_passed =
        is_certain ? thread.is_live() && thread.sleep_ticks_left == 0 : has_bit(runnable, id);
    after.threads[id].lag = static_cast<std::uint8_t>(is_certain  ? is_passed
                                                      : is_passed ? thread.lag + 1
                                                                  : 0);
  }
  return after;
}

std::optional<State> Time::tick_at_rest(const State& state) const {
  if (timing_ != Timing::Certain || has_broken_a_rule(state) || !is_anything_pending(state))
    return std::nullopt;
  int expiring = 0;
  int running_out = state.lease.ticks_left == 1 && program_.uses(Lease) ? 1 : 0;
  for (int id = 0; id < MaxThreads; ++id) {
    if (state.threads[id].timer.ticks_left != 1) continue;
    ++running_out;
    expiring += is_in_timed_wait(state, id) ? 1 : 0;
  }
  // Microseconds would decide whether the expiry passes the other thread.
  if (expiring > 0 && running_out + about_to_wake(state) > 1) return std::nullopt;
  State after = advanced(state);
  for (ThreadState& thread : after.threads) thread.lag = 0;
  return after;
}

void Time::break_a_rule(State& state) {
  state.has_faulted = true;
  state.is_clock_current = false;
  for (ThreadState& each : state.threads) each.lag = each.is_live() ? 1 : 0;
}

State Time::without_time(State state) {
  for (ThreadState& thread : state.threads)
    thread.timer.ticks_left = thread.sleep_ticks_left = thread.lag = 0;
  state.lease.ticks_left = state.running_ahead = 0;
  state.is_clock_current = false;
  return state;
}

}  // namespace shmcheck::oracle::loops
