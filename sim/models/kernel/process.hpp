// The life of processes and threads, as the other parts of the simulated system see it.
#pragma once

#include <sys/types.h>

#include <optional>

#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/api/threads.hpp"
#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

/// Every simulated process and file belongs to this user and group.
inline constexpr uid_t owner_id = 1000;

/// The usual RLIMIT_NOFILE.
inline constexpr int descriptor_limit = 1024;

/// Pids, waiting for children, and signals.
void add_process_imports(Imports& imports);

/// What the models above the kernel must do as a process ends. Each sets its own when it adds its imports.
struct ProcessHooks {
  /// In each thread, before the kernel looks at its robust list.
  void (*on_thread_killed)() = nullptr;
  /// A rank exits with the status 0, and no fault has struck.
  void (*on_clean_exit)() = nullptr;
  /// A rank ends in any way, and has closed its descriptors.
  void (*on_rank_end)() = nullptr;
};
inline ProcessHooks process_hooks;

/// A thread's id; for the first thread of a process, its pid.
pid_t pid_of(ThreadId thread);

/// Whether some thread of a job could have it.
bool is_simulated_pid(pid_t pid);

/// The process that has, or had, this pid on the caller's host.
std::optional<ProcessId> process_with_pid(pid_t pid);

/// Whether a process of the caller's host has this pid, if only as a zombie. It belongs in a call.
bool process_exists(pid_t pid);

enum class Life : std::uint8_t { Running, Zombie, Reaped };

/// Reads a cell, so it belongs in a call and can be awaited. A death happens before its observation.
Life observe_life(ProcessId process);

/// Written once, by `exit_thread`, unless the thread is its process's first.
Cell& end_of_thread(ThreadId thread);

/// Ends the calling thread, once the thread library is done with it. A process's first thread returns
/// instead, when all the others have ended.
void exit_thread();

/// Ends the calling process at once, with a status as `wait` gives it.
[[noreturn]] void end_process(int status);

/// A whole call, which fails with -1 and `errno`. The child runs `in_child`, and then returns 0 to the
/// program.
pid_t fork_process(void (*in_child)());

/// Ends the calling process by a signal with its default action, such as SIGPIPE.
[[noreturn]] void die_by_signal(int signal);

/// As `raise`: returns if the signal is ignored or has been handled.
void raise_signal(int signal);

/// Ends the calling process by an injected crash.
[[noreturn]] void crash_process();

/// Ends the calling thread, whose process is exiting or has been killed.
[[noreturn]] void stop_doomed_thread();

}  // namespace shmcheck::sim
