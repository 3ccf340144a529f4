// How sleeps and time-outs limit the schedule; see docs/time.md.
//
// Times here are on the scale of `Thread::slept_ns`, on which only sleeps and time-outs take time.
#pragma once

#include "shmcheck/sim/run/core/engine.hpp"

namespace shmcheck::sim {

inline constexpr std::uint64_t ns_per_ms = 1'000'000;
inline constexpr std::uint64_t longest_lag_ns = model::longest_lag_ms * ns_per_ms;
inline constexpr std::uint64_t never_ns = UINT64_MAX - longest_lag_ns;

/// The earliest times at which any thread but `without` can run, time out or poll.
class Horizon {
 public:
  explicit Horizon(const Thread* without);

  /// Whether `thread` is so far ahead that another thread must run, or a wait expire, before it goes on.
  bool holds(const Thread& thread) const;
  /// Whether the thread's timed wait expires next, because all threads that could run are asleep until later.
  bool is_due(const Thread& thread) const;
  /// Whether the thread's waiting loop must make a turn, or else would lag more than a second behind.
  bool needs_turn_of(const Thread& thread) const;
  /// Whether virtual time advances between the graph's latest event and the next one.
  bool has_moved_on() const;

  std::uint64_t next_ns() const { return std::min(active_ns_, deadline_ns_); }

 private:
  std::uint64_t awake_ns_ = never_ns;
  /// Like `awake_ns_`, but also over threads that yield, compute for long or wait in vain.
  std::uint64_t active_ns_ = never_ns;
  std::uint64_t deadline_ns_ = never_ns;
  std::uint64_t polling_ns_ = never_ns;
};

/// When the thread's timed wait expires; `never_ns` if it has none, or would only time out again.
std::uint64_t expiry_ns(const Thread& thread);

/// The earliest time of the thread's next event. For a waiter, that is the time of the write that wakes it.
std::uint64_t resume_ns(const Thread& thread);

/// Advances the running thread's `slept_ns` to the given time, unless it is later already.
void sleep_until_ns(std::uint64_t slept_ns);

/// How long the running thread has slept since its event of index `first`.
std::uint64_t slept_since(std::uint32_t first);

/// How far the running thread lags behind the earliest other thread, beyond the second that is allowed.
std::uint64_t excess_lag_ns();

/// How many turns that each sleep `turn_ns` fit in `excess_lag_ns()`; 0 while waits are being confirmed.
std::uint64_t turns_to_catch_up(std::uint64_t turn_ns);

}  // namespace shmcheck::sim
