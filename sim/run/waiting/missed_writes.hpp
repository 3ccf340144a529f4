// Notices when an exhaustive search has left a thread waiting for good on a value that is overwritten.
// Another execution has the thread read the newer value, so this one matters only for its revisits.
#pragma once

#include "shmcheck/sim/run/core/engine.hpp"

namespace shmcheck::sim {

/// The running thread is about to wait after the turn from its event `first_watched` on. May end the
/// execution as a stale wait. Otherwise returns the value for `Wait::last_read`.
EventId judge_failed_turn(std::uint32_t first_watched);

/// Sets `ExecutionState::missed_write` if a waiting thread has missed `write`.
void note_if_missed(EventId write);

}  // namespace shmcheck::sim
