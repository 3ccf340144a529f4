// Starting ranks and fibers. What models may start is in api/threads.hpp and api/processes.hpp.
#pragma once

#include "shmcheck/sim/run/core/thread_state.hpp"

namespace shmcheck::sim {

/// Called outside the fibers, at the start of an execution.
void create_rank(std::uint32_t rank);

void thread_entry();

}  // namespace shmcheck::sim
