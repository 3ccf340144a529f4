// What a worker process does.
#pragma once

#include "shmcheck/sim/check/check.hpp"
#include "shmcheck/sim/check/worker_counters.hpp"
#include "shmcheck/sim/check/workers.hpp"
#include "shmcheck/sim/load/program.hpp"
#include "shmcheck/sim/run/core/lessons.hpp"

namespace shmcheck::sim {

struct Assignment {
  const model::Job& job;
  const Programs& programs;
  model::Symbols& symbols;
  /// Never `Auto`.
  Search search;
  std::optional<std::uint64_t> executions;
  /// Sampling: the number of the first execution. A shard numbers only its own executions.
  std::uint64_t first_execution = 0;
  /// An unsharded check is shard 0 of 1.
  model::Shard shard;
  /// Exhaustive search: the bound on loop turns.
  std::uint32_t turn_bound = 0;
  Lessons lessons{};
  Reductions reductions{};
  std::uint32_t long_events = 0;
};

/// Ends by sending a `Result`, which holds a `Tally`. In an exhaustive search, worker 0 starts with all
/// the work; a worker sends `Work` when others are hungry, and `Idle` when it has none.
void work(const Assignment& assignment, std::uint32_t worker, WorkerCounters& counters,
          const Channel& channel);

/// Updates `counters.estimated_runs` from time to time, until the process is killed.
void estimate(const Assignment& assignment, WorkerCounters& counters);

}  // namespace shmcheck::sim
