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
  /// Of a process: a `Life` in the low byte, and above it the status that `wait` gives.
  Cell life;
  /// Of a thread: written when it ends, if its process goes on.
  Cell ended;
  /// The children that have not been reaped.
  std::pmr::vector<ProcessId> children{arena()};
  /// The thread's id; for a process's first thread, the pid.
  pid_t pid = 0;
};

Task& task(ThreadId id);

inline constexpr pid_t launcher_pid = 999;

constexpr Life life_of(Value life) { return static_cast<Life>(life & 0xff); }
constexpr int status_of(Value life) { return static_cast<int>(life >> 8); }
constexpr Value life_value(Life life, int status) {
  return static_cast<Value>(life) | static_cast<Value>(status) << 8;
}

/// Asks another process to end by `signal`.
void send_fatal_signal(ProcessId process, int signal);

/// Whether the calling process has left the signal's action as it was, and has not blocked it.
bool has_default_action(int signal);

void add_wait_imports(Imports& imports);
void add_signal_imports(Imports& imports);

}  // namespace shmcheck::sim
