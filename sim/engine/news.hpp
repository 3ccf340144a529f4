// Whether what a waiting thread waits for may have come.
#pragma once

#include "shmcheck/sim/engine/thread.hpp"

namespace shmcheck::sim {

/// Whether the failed turn would go differently now, judged by what it read only below event `bound`.
bool has_news(const Thread& thread, model::EventId bound = model::none);

/// A peer's first write over a word that the turn only stores to, as a watchdog clears a heartbeat;
/// otherwise `none`. No read can be revisited for that, so the thread has to make another turn.
model::EventId overwriting_write(const Thread& thread);

}  // namespace shmcheck::sim
