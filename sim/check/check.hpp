// The simulator as a library: explore a job, or run one recorded execution again.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>

#include "shmcheck/model/records/reductions.hpp"
#include "shmcheck/model/records/report.hpp"
#include "shmcheck/model/records/symbols.hpp"

namespace shmcheck::sim {

using model::Search;

struct Progress {
  std::uint64_t executions = 0;
  double seconds = 0;
  /// A rough estimate; empty when sampling without a limit, or before the first estimate.
  std::optional<double> seconds_left;
  bool has_ended_a_run = false;
};

struct CheckOptions {
  Search search = Search::Auto;
  /// With neither budget, `Exhaustive` runs until it is done and the others for ten seconds.
  std::optional<double> seconds;
  std::optional<std::uint64_t> executions;
  /// Set by `check`, if it has filled `seconds` in.
  bool has_default_budget = false;
  /// The most events of a long execution. The job's limit holds for the others, which keep their whole graph.
  std::uint32_t long_events = 4'000'000'000;
  model::Reductions reductions = model::all_reductions;
  /// Without a budget, keep raising the bound on loop turns until no loop is cut, however long it takes.
  bool needs_proof = false;
  /// Worker processes; 0 means one per processor.
  std::uint32_t jobs = 0;
  /// Explores only this shard. When sampling, `executions` is the budget of all shards together.
  std::optional<model::Shard> shard;
  /// After a finding, searches again with that one suppressed, until nothing new is found.
  bool keep_going = false;
  /// Without this, a failing execution is neither shrunk nor recorded: its trace has only the finding.
  bool explains = true;
  /// Globs for the names of marks that need not be reached.
  std::vector<std::string> optional_marks;
  /// Called a few times a second.
  std::function<void(const Progress&)> on_progress;
  /// Once true, the check ends and reports what it knows. A signal handler may set it.
  const std::atomic<bool>* stop = nullptr;
};

std::uint32_t worker_count(const CheckOptions& options);

/// Explores `job`; `job.seed` also seeds the sampling. A failing execution comes back shrunk.
/// Forks, so the caller must have no other threads.
/// Throws `std::runtime_error` with one line for the user if the job cannot be started.
model::Report check(const model::Job& job, const CheckOptions& options, model::Symbols& symbols);

struct ReplayOptions {
  /// For a debugger: raises SIGTRAP at the failure with the user's frame on top, and has no time limit.
  bool trap_at_failure = false;
  /// If not empty, other builds of the job's programs, one for each command. They follow the recorded
  /// choices for as long as those apply, and need not end as the trace does.
  std::vector<std::string> programs;
};

/// Runs the recorded execution in the calling process. Throws `std::runtime_error` if a program has
/// been rebuilt since, or if the execution diverges from the record.
model::Report replay(const model::Trace& trace, const ReplayOptions& options, model::Symbols& symbols);

/// For each command of the job, what identifies the build of its program.
std::vector<std::string> build_ids(const model::Job& job);

/// Where `rank`'s copy of its program is loaded: the same in every run.
std::uint64_t load_bias(std::uint32_t rank);

}  // namespace shmcheck::sim
