// What happens when no thread can run.
#pragma once

#include "shmcheck/sim/engine/thread.hpp"

namespace shmcheck::sim {

/// Returns the thread whose wait ends, with its `expiry` set, or else ends the execution.
Thread& resolve_quiescence();

}  // namespace shmcheck::sim
