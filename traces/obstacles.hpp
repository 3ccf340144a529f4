// Who stands in the way of a thread that waits for ever.
#pragma once

#include <vector>

#include "shmcheck/traces/history.hpp"

namespace shmcheck::traces {

struct Obstacle {
  enum class Kind : std::uint8_t {
    /// The step took the lock, and its thread has not given it back.
    Holds,
    /// The step is the last that changed the word.
    Wrote,
    /// A waiter wrote last, as those of a futex lock do. The word has not been 0 since this step.
    Took,
    /// The step is the last call on the object that did not fail.
    Called,
  };

  Kind kind;
  StepIndex step;
};

/// `wait` is an offending step of a hang. Empty if the trace has no step that bears on it.
std::vector<Obstacle> obstacles_to(const History& history, StepIndex wait);

}  // namespace shmcheck::traces
