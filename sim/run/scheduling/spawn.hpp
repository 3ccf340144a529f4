// Starting ranks and fibers. What models may start is in api/threads.hpp and api/processes.hpp.
#pragma once

#include "shmcheck/sim/run/core/thread_state.hpp"

namespace shmcheck::sim {

/// From outside the fibers, at the start of an execution.
void create_rank(std::uint32_t rank);

/// What every fiber runs.
void thread_entry();

}  // namespace shmcheck::sim
