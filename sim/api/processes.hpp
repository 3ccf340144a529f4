// Making and ending processes, for the model of the kernel.
#pragma once

#include <span>

#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/api/threads.hpp"

namespace shmcheck::sim {

/// How far a process has got towards its end.
struct Fate {
  /// Not 0 once it is doomed. Its threads read this wherever they could be killed.
  Cell doom;
  /// Another process may kill it.
  bool is_killable = false;
  /// It is exiting or being killed, and its threads are to stop.
  bool is_doomed = false;
  bool has_ended = false;
};

Fate& fate_of(ProcessId process);
/// The calling thread is ending, and can no longer be killed.
void begin_dying();

/// `model::none` for a rank.
ProcessId parent_process();
/// No thread has this number or a higher one.
ThreadId thread_bound();
/// `model::none` if no thread has the number.
ProcessId process_of(ThreadId thread);
std::uint32_t rank_of(ProcessId process);
/// Of its own process. The list is final once the thread has ended.
std::span<const ThreadId> threads_spawned_by(ThreadId thread);

/// If no program of the job could tell, the launcher's reaping of a rank need not be a step.
bool can_observe_reaping();

/// A new process of the calling rank's program, as a launcher would start it again.
ProcessId spawn_rank_again();

/// A process with a copy of the caller's memory and of the calling thread.
ProcessId spawn_fork(void (*body)(void*));

const model::Command& command_of_rank(std::uint32_t rank);

/// Whether the caller is its process's first thread, and the ends of all the others happen before now.
bool is_last_thread();

/// A number that grows along happens-before, and does not depend on the order of replay.
std::uint64_t causal_depth();

}  // namespace shmcheck::sim
