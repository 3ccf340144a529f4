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

struct Task {
  /// Of a process: a `Life` in the low byte, above it the status that `wait` gives, and then its `heir_in`.
  Cell life;
  /// Of a thread: written when it ends, if its process goes on.
  Cell ended;
  /// The children that have not been reaped.
  std::pmr::vector<ProcessId> children{arena()};
  /// The thread's id; for a process's first thread, the pid.
  pid_t pid = 0;
  /// The program may have learnt the pid.
  bool is_disclosed = false;
  bool has_reaped = false;
  /// When the process began to end.
  Moment ending;
};

Task& task(ThreadId id);

inline constexpr pid_t launcher_pid = 999;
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

/// Whether the calling process has left the signal's action as it was.
bool has_default_action(int signal);
bool is_blocked(int signal);

void add_wait_imports(Imports& imports);
void add_signal_imports(Imports& imports);

}  // namespace shmcheck::sim
