// Which of the threads that the running one has spawned it knows to have ended.
#pragma once

#include <algorithm>

#include "shmcheck/sim/run/core/engine.hpp"

namespace shmcheck::sim {

/// Whether the ends of that thread, and of all that it has spawned, happen before now.
inline bool is_known_to_have_ended(ThreadId id) {
  const Thread& thread = engine().thread(id);
  return thread.status == Status::Ended &&
         engine().graph->happens_before(thread.last_event, running().last_event) &&
         std::ranges::all_of(thread.spawned, is_known_to_have_ended);
}

/// Brings `ThreadState::known_ends` up to date. True if that counts them all.
inline bool count_known_ends() {
  Thread& self = running();
  for (const ThreadId* next = self.spawned.begin() + self.known_ends; next != self.spawned.end(); ++next) {
    if (!is_known_to_have_ended(*next)) return false;
    ++self.known_ends;
  }
  return true;
}

}  // namespace shmcheck::sim
