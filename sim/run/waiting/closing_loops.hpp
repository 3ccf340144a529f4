// Runs looping threads an instruction at a time for a while, to see whether one is on its way to its end.
#pragma once

#include <cstdint>

namespace shmcheck::sim {

/// `Engine::closing_loops` has the result once it no longer `is_following`.
void begin_following_loops(std::uint32_t instructions);

/// At each call meanwhile. The thread is followed from the call's return on.
void follow_after_call();

}  // namespace shmcheck::sim
