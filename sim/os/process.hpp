// The life of processes and threads, as the other parts of the simulated system see it.
#pragma once

#include <sys/types.h>

#include <optional>

#include "shmcheck/sim/engine/cells.hpp"
#include "shmcheck/sim/engine/threads.hpp"
#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

/// Every simulated process and file belongs to this user and group.
inline constexpr uid_t owner_id = 1000;

/// The usual RLIMIT_NOFILE.
inline constexpr int descriptor_limit = 1024;

/// exit and its handlers, abort, assert, pids, fork, wait and signals.
void add_process_imports(Imports& imports);

/// A thread's id; for the first thread of a process, its pid.
pid_t pid_of(ThreadId thread);

/// The process that has, or had, this pid on the caller's host.
std::optional<ProcessId> process_with_pid(pid_t pid);

/// Whether a process of the caller's host has this pid, if only as a zombie. It belongs in a call.
bool process_exists(pid_t pid);

enum class Life : std::uint8_t { Running, Zombie, Reaped };

/// Reads a cell, so it belongs in a call and can be awaited. A death happens before its observation.
Life observe_life(ProcessId process);

/// Runs the destructors of the calling thread's `thread_local` objects.
void run_thread_destructors();

/// Written once, by `exit_thread`, unless the thread is its process's first.
Cell& end_of_thread(ThreadId thread);

/// Ends the calling thread, once the thread library is done with it. If it is the process's first
/// thread, the process exits with status 0 after its last thread has ended.
[[noreturn]] void exit_thread();

/// Ends the calling process by a signal with its default action, such as SIGPIPE.
[[noreturn]] void die_by_signal(int signal);

/// As `raise`: returns if the signal is ignored or has been handled.
void raise_signal(int signal);

/// As `exit`.
[[noreturn]] void exit_process(int status);

/// Ends the calling process by an injected crash.
[[noreturn]] void crash_process();

/// Ends the calling thread, whose process is exiting or has been killed.
[[noreturn]] void stop_doomed_thread();

/// What the first thread of each rank runs.
void start_rank(void* unused);

}  // namespace shmcheck::sim
