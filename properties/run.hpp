// One run of a scenario, in the simulator or on real processes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "shmcheck/model/report.hpp"
#include "shmcheck/properties/scenario.hpp"
#include "shmcheck/sim/check.hpp"

namespace shmcheck::properties {

struct RunOptions {
  std::uint32_t ranks = 2;
  /// The workload.
  std::vector<std::string> arguments;
  /// `NAME=value` entries.
  std::vector<std::string> environment;

  // Only the simulator heeds the rest.

  /// Picks the schedules, the stale values and where faults strike.
  std::uint64_t seed = 0;
  sim::Search search = sim::Search::Pct;
  /// An exhaustive search must end within this many.
  std::uint64_t executions = 20;
  std::vector<model::Fault> faults;
  std::uint32_t max_faults = 1;
  model::LeakPolicy leaks = model::LeakPolicy::NoCrash;
  std::vector<std::string> keep;
  std::uint32_t nodes = 1;
  std::uint32_t cpus = model::Job().cpus;
  std::uint32_t loop_turns = model::Limits().loop_turns;
};

struct RunResult {
  /// False after a bug, an unsupported call, an unfinished search, or a real job's non-zero status.
  bool passed = false;
  /// A shell command that repeats the run.
  std::string command;
  /// What the ranks printed; in the simulator, only in a failing execution.
  std::string output;
  /// Of a simulated run.
  std::optional<model::Report> report;
};

/// A real job that has not ended after a minute is stopped, and fails.
RunResult execute(const Scenario& scenario, World world, const RunOptions& run);

/// The cause and the command. Given a name, saves the trace and its picture as `shmcheck-out/NAME.json` and
/// `.svg`.
std::string explain_failure(const RunResult& result, const std::optional<std::string>& name);

}  // namespace shmcheck::properties
