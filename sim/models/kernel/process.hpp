// The life of processes and threads, as the other parts of the simulated system see it.
#pragma once

#include <sys/types.h>

#include <optional>

#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/api/threads.hpp"
#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

struct KnownArmings;

/// Every simulated process and file belongs to this user and group.
inline constexpr uid_t owner_id = 1000;

/// The usual RLIMIT_NOFILE.
inline constexpr int descriptor_limit = 1024;

void add_process_imports(Imports& imports);

/// Callbacks of the models above the kernel for a process's end. Each is set when its model adds its imports.
struct ProcessHooks {
  /// Runs in each thread of the process, before the kernel walks the thread's robust list.
  /// Its argument is false for the thread that has itself called `exit`.
  void (*on_thread_killed)(bool is_cut_short) = nullptr;
  /// Runs when a rank exits with status 0 and no fault has been injected.
  void (*on_clean_exit)() = nullptr;
  /// Runs when a rank ends in any way, after its descriptors are closed.
  void (*on_rank_end)() = nullptr;
};
inline ProcessHooks process_hooks;

/// A thread's id; for the first thread of a process, its pid.
pid_t pid_of(ThreadId thread);

/// Whether `pid` is in the range of simulated thread ids.
bool is_simulated_pid(pid_t pid);

/// As `pid_of`, for a call that lets the program learn the id. Only then could it notice that a pid comes
/// back.
pid_t disclose_pid(ThreadId thread);

/// The process of the caller's host, even a zombie, that has this pid now. It is `model::none` for those
/// outside the job, which never end: the launcher and `init`. Needs a `begin_call` first.
std::optional<ProcessId> process_with_pid(pid_t pid);

/// As `process_with_pid`, for a path in /proc.
bool process_exists(pid_t pid);

/// The first thing that a rank does. A restarted one may get the pid of the process that it replaces.
void claim_pid();

enum class Life : std::uint8_t { Running, Zombie, Reaped };

/// Reads a cell, so it needs a `begin_call` and can be awaited. A death happens before its observation.
Life observe_life(ProcessId process);

/// The cell that `exit_thread` writes once, except in a process's first thread.
Cell& end_of_thread(ThreadId thread);

/// Ends the calling thread, once the thread library is done with it. A process's first thread returns
/// instead, when all the others have ended.
void exit_thread();

/// Ends the calling process at once, with a status as `wait` gives it.
[[noreturn]] void end_process(int status);

/// Calls `begin_call` itself; fails with -1 and `errno`. The child runs `in_child`, then returns 0. If it
/// returns from the start routine of a thread, it calls `on_thread_end`.
pid_t fork_process(void (*in_child)(), void (*on_thread_end)(int));

/// What a thread hands to one that it makes, in its own process or another.
struct Heritage {
  std::uint64_t signal_mask = 0;
  const KnownArmings* armings = nullptr;
};

Heritage heritage();
void inherit(const Heritage& heritage);

/// How `exec` or `posix_spawn` starts a program. Both functions run in the new process, and get `context`.
struct Launch {
  std::string_view path;
  /// Runs before descriptors are closed on exec, and returns an error number. It may be null.
  int (*prepare)(void* context) = nullptr;
  void (*start)(void* context) = nullptr;
  void* context = nullptr;
  std::optional<std::uint64_t> signal_mask;
  std::uint64_t default_signals = 0;
};

/// Whether a search along PATH stops at this file.
bool is_executable(std::string_view path);
// Both call `begin_call` themselves, and return an error number.
int replace_program(const Launch& launch);
int spawn_process(const Launch& launch, pid_t& pid);
/// As `waitpid`, but signals do not end it. Returns the status, or -1.
int await_status(pid_t child);

/// After `exec` the engine has a new process. This is the one that had the caller's pid first, and holds what
/// other processes see of it.
ProcessId process_identity();

/// The program is told how the process has ended: by its status, or by a robust lock that it held.
void note_end_noticed(ProcessId process);
/// Once every process has ended, outside any thread: ends with a finding if a child failed unnoticed.
void report_unnoticed_failures();

/// Ends the calling process by a signal with its default action. `is_sent`: it did not come from the process.
[[noreturn]] void die_by_signal(int signal, bool is_sent = false);

/// Whether the calling process is the child of a death test, which is meant to abort or to crash.
bool is_death_tested();
/// If so, ends it by `signal`.
void end_if_death_is_tested(int signal);

/// Ends the calling process by an injected crash.
[[noreturn]] void crash_process();

/// Ends the calling thread, whose process is exiting or has been killed.
[[noreturn]] void stop_doomed_thread();

}  // namespace shmcheck::sim
