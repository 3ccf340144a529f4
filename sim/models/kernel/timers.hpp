// Timers. Each arming is a thread of the kernel in a timed wait, so a timer expires as such a wait does.
#pragma once

#include <cstdint>
#include <ctime>
#include <optional>

#include "shmcheck/sim/api/cells.hpp"

namespace shmcheck::sim {

/// It lives in the arena. The virtual functions run in the timer's own thread, except `reset`.
class Timer {
 public:
  /// Both need an open call. The first returns what the second would have, just before.
  itimerspec set(const itimerspec& setting, std::optional<clockid_t> absolute_on = std::nullopt);
  itimerspec get();

  virtual void expire() = 0;
  /// Between the end of one setting and the start of the next.
  virtual void reset(bool /*is_armed*/) {}
  /// Whether a timer that nobody disarms can be of no more use. It is asked in a wait.
  virtual bool is_abandoned() { return false; }
  /// Whether it can matter to the calling process.
  virtual bool concerns_caller() const { return true; }

 protected:
  ~Timer() = default;

 private:
  /// The address of the current `Arming` would differ between runs, so this is 1 + its thread, or 0.
  Cell arming_;
};

/// The armings that a thread knows of, for a thread or process that it makes.
struct KnownArmings;
const KnownArmings* known_armings();
void set_known_armings(const KnownArmings* armings);

/// The kernel is never late: waits for the earliest expiry up to that time of a timer that the thread knows
/// of. Empty if there is none.
std::optional<WaitEnd> await_expiry_until(std::uint64_t time_ns, const Patience& patience);

/// Disarms the calling process's timers. `exec` keeps the one of `alarm`.
void end_timers(bool is_exec);

}  // namespace shmcheck::sim
