// One stretch of a check with one strategy, spread over worker processes.
#pragma once

#include <functional>
#include <string>

#include "shmcheck/sim/check/tally.hpp"
#include "shmcheck/sim/check/work.hpp"

namespace shmcheck::sim {

struct PhaseResult {
  Tally tally;
  /// All the work was done: the whole search, or the whole number of samples.
  bool is_finished = false;
  /// Why the phase broke off, as when a worker died or was abandoned; otherwise empty.
  std::string accident;
};

enum class Urge : std::uint8_t {
  GoOn,
  /// Stop once the running executions have ended.
  Stop,
  /// End the running executions at their next events.
  Hurry,
  /// Stop at once, without the workers' results.
  Abandon,
};

/// `urge` is asked many times a second; its `Progress` is that of this phase.
/// Throws `std::runtime_error` if a worker cannot start the job.
PhaseResult run_phase(const Assignment& assignment, std::uint32_t workers, bool wants_estimate,
                      const std::function<Urge(const Progress&)>& urge);

}  // namespace shmcheck::sim
