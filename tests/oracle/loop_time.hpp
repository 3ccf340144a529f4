// How time passes, in ticks of half a second. The simulator's rules leave some room, so there are two bounds.
#pragma once

#include <optional>

#include "shmcheck/tests/oracle/loop_state.hpp"

namespace shmcheck::oracle::loops {

enum class Timing : std::uint8_t {
  /// Sleeps take no time, and any deadline can pass at any moment.
  Free,
  /// What may be reported: a host with one clock, where a thread that can run takes a step within a second,
  /// unless it only spins. A timed wait expires only while every other thread is blocked, asleep or in a
  /// loop.
  Possible,
  /// What must be explored. Time passes when it is all that can happen, or for one tick while threads are
  /// slow.
  /// It is then uncertain what time a slow thread has, so none of its steps that depend on that are taken.
  Certain,
};

/// What the threads can do in a state. Each member has a bit for each thread.
struct Activity {
  void note(const Program& program, const State& state, const Step& step);

  unsigned runnable = 0;
  /// With a step that keeps them in a loop, and in one that only a peer can end.
  unsigned looping = 0;
  unsigned spinning = 0;
  /// With nothing to do but time out.
  unsigned expiring = 0;
};

class Time {
 public:
  Time(const Program& program, Timing timing) : program_(program), timing_(timing) {}

  Timing timing() const { return timing_; }

  Countdown countdown(int ticks) const;
  void sleep(State& state, int thread, int ticks) const;
  void note_step(State& state, int thread) const;
  static void note_reading(State& state, int thread);

  /// False if `Certain` cannot tell what the thread's next step does.
  bool is_settled(const State& state, int thread) const;

  bool may_expire(const State& state, int thread, const Activity& activity) const;

  /// One tick, if it may pass while the threads that can run are slow.
  std::optional<State> tick_past(const State& state, const Activity& activity) const;
  /// One tick, in a state where nothing else can make a difference. Only `Certain` needs it.
  std::optional<State> tick_at_rest(const State& state) const;

  /// A thread that cannot run may just have tried to, which is a step too.
  void note_failed_attempts(State& state, const Activity& activity) const;

  /// For a time-out fault, after which no thread's time is certain.
  static void break_a_rule(State& state);

  /// The state as `Free` has it.
  static State without_time(State state);

 private:
  bool is_in_timed_wait(const State& state, int thread) const;
  bool has_broken_a_rule(const State& state) const {
    return state.has_faulted && program_.fault == Fault::Timeouts;
  }
  State advanced(State state) const;

  const Program& program_;
  Timing timing_;
};

}  // namespace shmcheck::oracle::loops
