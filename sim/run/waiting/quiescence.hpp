// What happens when no thread can run: a wait ends, or the execution does.
#pragma once

#include "shmcheck/sim/run/core/lag.hpp"

namespace shmcheck::sim {

/// Returns the thread that goes on, with its `wake` set. `horizon` is null if time plays no part.
Thread& resolve_quiescence(const Horizon* horizon);

void end_if_livelock();

/// For a search: whether another execution has a waiter read a write that it has missed in this one.
bool has_thread_waiting_in_vain();

}  // namespace shmcheck::sim
