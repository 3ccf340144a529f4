// Chooses the steps that bear on a bug and folds the rest, for text and pictures alike.
#pragma once

#include <string>
#include <vector>

#include "shmcheck/traces/cause.hpp"

namespace shmcheck::traces {

/// A step that is shown, or a run of one lane's steps that are not.
struct Row {
  /// The step, or the first of the run.
  StepIndex step = 0;
  /// Empty for a step that is shown; else such as `7 set-up steps`.
  std::string folded;
};

struct Outline {
  /// The lanes that have rows, in ascending order.
  std::vector<std::uint32_t> lanes;
  /// In the order of execution, but the run that opens a lane comes before all shown steps.
  std::vector<Row> rows;
  /// Names the lanes that are left out; empty if there are none.
  std::string note;
};

/// The evidence for `cause`, and a bounded number of the steps that led up to it.
Outline fold(const History& history, const Cause& cause);

}  // namespace shmcheck::traces
