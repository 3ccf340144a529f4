// The kernel's record of each process and thread, shared by the files of this folder.
#pragma once

#include <memory_resource>
#include <vector>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/api/locals.hpp"
#include "shmcheck/sim/api/processes.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"

namespace shmcheck::sim {

struct ProcessTask {
  /// A `Life` in the low byte, above it the status that `wait` gives, and then its `heir_in`.
  Cell life;
  /// The children that have not been reaped, as an interned list. See `change_children`.
  Cell children;
  ProcessId identity = 0;
  bool has_reaped = false;
  /// When the process began to end.
  Moment ending;
};

/// Each checkpoint copies these, so what few threads need is kept elsewhere.
struct Task {
  /// Written when the thread ends, if its process goes on.
  Cell ended;
  /// The thread's id; for a process's first thread, the pid.
  pid_t pid = 0;
  /// The program may have learnt the pid.
  bool is_disclosed = false;
  /// Null until `process_task` makes it.
  ProcessTask* process = nullptr;
};

Task& task(ThreadId id);
ProcessTask& process_task(ProcessId id);

inline constexpr pid_t launcher_pid = 999;
inline constexpr pid_t first_pid = launcher_pid + 1;
inline constexpr pid_t init_pid = 1;

constexpr Life life_of(Value life) { return static_cast<Life>(life & 0xff); }
constexpr int status_of(Value life) { return static_cast<int>(life >> 8 & 0xffff); }
constexpr Value life_value(Life life, int status) {
  return static_cast<Value>(life) | static_cast<Value>(status) << 8;
}

/// For the first process that had a pid: the restarted rank that has taken it last, or `model::none`.
constexpr ProcessId heir_in(Value life) { return static_cast<ProcessId>(life >> 32) - 1; }
constexpr Value succeeded_by(ProcessId heir) { return life_value(Life::Reaped, 0) | Value{heir + 1} << 32; }

/// A forked child's failure is a finding unless somebody notices it, or another death explains it.
void note_own_end(int status, bool is_killed);

/// Asks another process to end by `signal`.
void send_fatal_signal(ProcessId process, int signal);

/// The `process_identity` of the caller's parent; `model::none` for a rank.
ProcessId parent_identity(ProcessId process = this_process());

/// A value of `ProcessTask::life` between the two writes of an end that also signals the parent.
inline constexpr Value ending_life = 0xff;
/// Discards an execution that sees the middle of that step.
Value whole_life(Value life);

/// Returns once no other thread of the process runs. It ends the process instead if another thread does so
/// first.
void end_other_threads_for_exec();

/// The caller's other threads, while they stand still so that a child can be made. See pauses.cpp.
using PausedThreads = std::span<const ThreadId>;
PausedThreads pause_other_threads(bool with_fences = false);
/// Cells whose only writes come after all that those threads have done.
std::span<Cell* const> pasts_of(PausedThreads threads);
void resume_other_threads(PausedThreads threads);

/// Whether the calling thread must look for such a request. It adds no event.
bool can_be_paused();
bool is_asked_to_pause();
void pause_for_fork();

/// How many children have not been reaped; 0 if that would take an event.
std::size_t own_children();
/// Lists a child that has just been made.
void add_child(ProcessId child);
/// Waits for a child of which the program knows nothing.
void reap_quietly(ProcessId child);

/// In `fork`, and then in the child.
bool is_forking_death_test();
void begin_death_test();

void add_death_test_imports(Imports& imports);
void add_wait_imports(Imports& imports);
void add_barrier_call(Imports& imports);

}  // namespace shmcheck::sim
