// Wake-ups that are lost with a killed process. A release of a shared mutex or semaphore wakes one sleeper.
// If that one is killed, or the releaser just before, the others sleep on although the object is free.
#pragma once

#include <optional>

#include "shmcheck/sim/api/history.hpp"

namespace shmcheck::sim {

/// Whether a process could be killed in a call on the object, and others then go on using it.
bool can_lose_waiters(const void* object, bool process_shared);

/// How one kind of object wakes its sleepers.
struct WakeRules {
  /// Loads the object, and finds its latest release, provided that threads could have been asleep until then.
  std::optional<Moment> (*latest_release)(const void* object);
  /// Whether every release wakes a sleeper. If not, it takes a thread that has found the object busy.
  bool always_wakes;
};

/// As `acquire`, for an object that `can_lose_waiters`.
WaitEnd acquire_or_sleep(const void* object, const WakeRules& rules, FunctionRef<bool()> attempt,
                         const Patience& patience);

/// The caller's latest event has released such an object, and could have found threads asleep.
void note_release(const void* object);

/// The calling thread is being killed.
void lose_wake_ups();

}  // namespace shmcheck::sim
