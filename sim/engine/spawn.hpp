// Making processes, beyond what threads.hpp offers to models.
#pragma once

#include "shmcheck/sim/engine/thread.hpp"

namespace shmcheck::sim {

/// From outside the fibers, at the start of an execution.
void create_rank(std::uint32_t rank, void (*body)(void*));

/// A new process of the calling rank's program, as a launcher would start it again.
ProcessId spawn_rank_again(void (*body)(void*), void* argument);

/// A process with a copy of the caller's memory and of the calling thread.
ProcessId spawn_fork(void (*body)(void*));

const model::Command& command_of_rank(std::uint32_t rank);

/// Whether the caller is its process's first thread, and the ends of all the others happen before now.
bool is_last_thread();

/// A number that grows along happens-before, and does not depend on the order of replay.
std::uint64_t causal_depth();

/// What every fiber runs.
void thread_entry();

}  // namespace shmcheck::sim
