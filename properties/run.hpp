// One run of a scenario, in the simulator or on real processes.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "shmcheck/check.hpp"
#include "shmcheck/properties/scenario.hpp"

namespace shmcheck::properties {

/// Unless they are set, a simulated run is 20 executions of PCT on one core.
using RunOptions = JobOptions;

struct ScenarioResult : RunResult {
  /// The states that the scenario gave to `reach`.
  std::set<std::string> reached;
  /// Of a simulated run that failed.
  std::optional<BugKind> kind;
};

/// A real job that has not ended after a minute is stopped, and fails. A simulated one that fails leaves its
/// trace in the build folder as `shmcheck-out/NAME.json`.
ScenarioResult execute(const Scenario& scenario, World world, const RunOptions& run, const std::string& name);

}  // namespace shmcheck::properties
