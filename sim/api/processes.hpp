// Making and ending processes, for the model of the kernel.
#pragma once

#include <span>
#include <string_view>

#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/api/history.hpp"
#include "shmcheck/sim/api/threads.hpp"

namespace shmcheck::sim {

class Program;

/// How far a process has got towards its end.
struct Fate {
  /// Not 0 once the process is exiting or killed. Its threads read this cell wherever they could be stopped.
  Cell doom;
  /// Another process may kill this one.
  bool is_killable = false;
  /// Mirrors `doom` outside the graph, so that the engine can test it without a read event.
  bool is_doomed = false;
  bool has_ended = false;
};

Fate& fate_of(ProcessId process);
/// The calling thread is ending, and can no longer be killed.
void begin_dying();

/// `model::none` for a rank.
ProcessId parent_of(ProcessId process);
inline ProcessId parent_process() { return parent_of(this_process()); }
ThreadId thread_bound();
/// `model::none` if the number is not in use.
ProcessId process_of(ThreadId thread);
std::uint32_t rank_of(ProcessId process);
/// The threads that `thread` has spawned in its own process. The list is final once `thread` has ended.
std::span<const ThreadId> threads_spawned_by(ThreadId thread);

/// Whether a program of the job could notice the launcher reaping a rank. If not, reaping need not be a step.
bool can_observe_reaping();

/// Whether any process of the job could be killed, by a fault or by a signal. It is the same for all.
bool can_kill_processes();

/// Whether the calling thread, which is being killed, has done nothing that others can see since `moment`.
bool could_have_died_at(Moment moment);

/// Restarts the calling rank's program in a new process, as a launcher would.
ProcessId spawn_rank_again();

/// A process with a copy of the caller's memory and of the calling thread.
ProcessId spawn_fork(void (*body)(void*));

/// The program in a file of the host. Null if `shmcheck cc` did not build it.
const Program* load_program(std::string_view path);
/// A process that starts afresh with `program`. It is the caller's child, or else takes the caller's place.
ProcessId spawn_program(const Program& program, bool is_child, void (*body)(void*), void* argument);

/// A thread of the kernel, such as a timer's, in a process of its own. It cannot be killed or interrupted.
ThreadId spawn_kernel_thread(void (*body)(void*), void* argument);

const model::Command& command_of_rank(std::uint32_t rank);

/// Whether the caller is its process's first thread, and the ends of all the others happen before now.
bool is_last_thread();

/// A number that grows along happens-before, and does not depend on the order of replay.
std::uint64_t causal_depth();

}  // namespace shmcheck::sim
