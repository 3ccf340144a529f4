// How sleeps and time-outs limit the schedule; see docs/time.md.
//
// Times here are on the scale of `Thread::slept_ns`, on which only sleeps and time-outs take time.
#pragma once

#include "shmcheck/sim/run/core/engine.hpp"

namespace shmcheck::sim {

inline constexpr std::uint64_t ns_per_ms = 1'000'000;
inline constexpr std::uint64_t longest_lag_ns = model::longest_lag_ms * ns_per_ms;
inline constexpr std::uint64_t never_ns = UINT64_MAX - longest_lag_ns;

/// The earliest times among all threads.
class Horizon {
 public:
  explicit Horizon(const Thread* without);

  /// Whether another thread has to run, or a wait has to expire, before this one goes on.
  bool holds(const Thread& thread) const;
  /// Whether its timed wait can expire now, since all who could run are asleep until later.
  bool is_due(const Thread& thread) const;
  /// Whether the loop that it waits in must go on, or the others would pass it.
  bool needs_turn_of(const Thread& thread) const;
  /// Whether the latest event was made before the time at which the next will be.
  bool has_moved_on() const;

  std::uint64_t next_ns() const { return std::min(active_ns_, deadline_ns_); }

 private:
  std::uint64_t awake_ns_ = never_ns;
  /// With the threads that give way to others.
  std::uint64_t active_ns_ = never_ns;
  std::uint64_t deadline_ns_ = never_ns;
  std::uint64_t polling_ns_ = never_ns;
};

/// When the thread's timed wait expires; `never_ns` if it has none, or would only time out again.
std::uint64_t expiry_ns(const Thread& thread);

/// The earliest time at which the thread can make its next event: a waiter's is that of what it waits for.
std::uint64_t resume_ns(const Thread& thread);

/// Sets `Thread::slept_ns` of the running thread, unless it is later already.
void sleep_until_ns(std::uint64_t slept_ns);

/// What the running thread has slept since its event of index `first`.
std::uint64_t slept_since(std::uint32_t first);

/// By how much the running thread is more than a second behind all others.
std::uint64_t excess_lag_ns();

/// How many such turns take the running thread to the time of the others, if it is too far behind.
std::uint64_t turns_to_catch_up(std::uint64_t turn_ns);

}  // namespace shmcheck::sim
