// The simulator as a library: explore a job, or run one recorded execution again.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>

#include "shmcheck/model/report.hpp"
#include "shmcheck/model/symbols.hpp"

namespace shmcheck::sim {

using model::Search;

struct Progress {
  std::uint64_t executions = 0;
  double seconds = 0;
  /// A rough guess; none while sampling without a bound, or before there is a basis for it.
  std::optional<double> seconds_left;
};

struct CheckOptions {
  Search search = Search::Auto;
  /// With neither budget, `Exhaustive` runs until it is done and the others for ten seconds.
  std::optional<double> seconds;
  std::optional<std::uint64_t> executions;
  /// Worker processes; 0 means one per processor.
  std::uint32_t jobs = 0;
  /// Called a few times a second.
  std::function<void(const Progress&)> on_progress;
  /// Once true, the check ends and reports what it knows. A signal handler may set it.
  const std::atomic<bool>* stop = nullptr;
};

/// Explores `job`; `job.seed` also seeds the sampling. A failing execution comes back shrunk.
/// Forks, so the caller must have no other threads.
/// Throws `std::runtime_error` with one line for the user if the job cannot be started.
model::Report check(const model::Job& job, const CheckOptions& options, model::Symbols& symbols);

struct ReplayOptions {
  /// For a debugger: raises SIGTRAP at the failure with the user's frame on top, and has no time limit.
  bool trap_at_failure = false;
};

/// Runs the recorded execution in the calling process. Throws `std::runtime_error` if a program has
/// been rebuilt since, or if the execution diverges from the record.
model::Report replay(const model::Trace& trace, const ReplayOptions& options, model::Symbols& symbols);

/// Where `rank`'s copy of its program is loaded: the same in every run.
std::uint64_t load_bias(std::uint32_t rank);

}  // namespace shmcheck::sim
