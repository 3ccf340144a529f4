// The counters and flags that the workers of one phase of a check share with their parent.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace shmcheck::sim {

inline constexpr std::uint32_t max_workers = 1024;

struct WorkerCounters {
  /// Each on a cache line of its own, since its worker writes it for every execution.
  struct alignas(64) Counts {
    std::atomic<std::uint64_t> complete;
    /// All runs, including blocked and inconsistent ones.
    std::atomic<std::uint64_t> runs;
  };

  std::uint64_t sum(std::atomic<std::uint64_t> Counts::*count) const {
    std::uint64_t total = 0;
    for (std::uint32_t worker = 0; worker < workers; ++worker)
      total += (counts[worker].*count).load(std::memory_order_relaxed);
    return total;
  }

  std::uint32_t workers = 0;
  /// Ends the phase early. The parent or any worker may set it.
  std::atomic<bool> stop;
  /// Ends the running executions too.
  std::atomic<bool> time_is_up;
  /// Exhaustive search: how many workers are idle and have not yet been promised work.
  std::atomic<int> hungry;
  /// Exhaustive search: about how many runs it takes in all; 0 until that has been estimated.
  std::atomic<double> estimated_runs;
  /// Sampling: no execution with this number or a higher one is needed.
  std::atomic<std::uint64_t> end_execution;
  alignas(64) std::atomic<std::uint64_t> next_execution;
  std::array<Counts, max_workers> counts;
};

}  // namespace shmcheck::sim
