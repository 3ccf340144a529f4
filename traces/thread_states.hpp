// What each thread is doing between its steps.
#pragma once

#include <vector>

#include "shmcheck/traces/history.hpp"

namespace shmcheck::traces {

struct ThreadState {
  enum class Kind : std::uint8_t {
    /// `until` starts the thread.
    Unstarted,
    /// `step` is the thread's next.
    Runs,
    /// The thread is in the call `step`, or repeats that read, until another thread's step or a time-out.
    Waits,
    WaitsForEver,
    Killed,
    Failed,
    Exited,
    /// The execution ends before the thread's next step, or the thread has ended by returning.
    HasNoMoreSteps,
  };

  /// The state holds once so many steps of the trace have been made, and until the next state does.
  StepIndex from = 0;
  Kind kind = Kind::HasNoMoreSteps;
  std::optional<StepIndex> step;
  std::optional<StepIndex> until;
};

/// For each lane its states, in order. The first is from 0.
std::vector<std::vector<ThreadState>> thread_states(const History& history);

}  // namespace shmcheck::traces
