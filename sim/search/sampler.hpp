// The sampling strategies. They differ in how they schedule, and share how they pick stale values,
// faults and plans for loops. Each execution draws its own mix of those from its number.
#pragma once

#include <array>
#include <memory>

#include "shmcheck/sim/run/core/strategy.hpp"
#include "shmcheck/sim/search/random.hpp"

namespace shmcheck::sim {

class Sampler : public Strategy {
 public:
  explicit Sampler(const model::Job& job)
      : seed_(job.seed), ranks_(rank_count(job)), max_faults_(job.faults.empty() ? 0 : job.max_faults) {}

  /// Execution 0 must run first, to measure the program. The others then depend only on number and seed.
  void begin(std::uint64_t execution);

  RunPlan begin_run() final;
  void start_over() final;
  ThreadId schedule(const Threads& threads) final;
  Pick pick(const Decision& decision) final;

 protected:
  /// `steps` is about how often `choose_thread` will be called. At step 0 no thread counts as current.
  virtual void plan(std::uint32_t steps) = 0;
  virtual ThreadId choose_thread(const Threads& threads, Threads::Current current, std::uint32_t step) = 0;

  Random& random() { return random_; }
  /// A factor for how long a thread keeps running: 2^n or more in about one of 2^n executions. So a thread
  /// can reach the end of any loop, which adds little to the mean cost.
  std::uint32_t stretch() const;

 private:
  static constexpr std::size_t fault_kinds = 6;

  struct Counts {
    std::uint32_t steps = 0;
    std::array<std::uint32_t, fault_kinds> fault_points{};
  };

  struct PlannedFault {
    std::size_t kind;
    std::uint32_t point;
  };

  void plan_faults();
  Pick pick_access(const Decision& decision);
  Pick pick_plan(const Decision& decision);
  Pick pick_fault(const Decision& decision);

  std::uint64_t seed_;
  std::uint32_t ranks_;
  std::uint32_t max_faults_;
  Random random_;
  std::uint64_t execution_ = 0;
  bool is_measuring_ = false;
  Counts measured_;
  Counts counts_;
  /// One access in this many, on average, considers a stale pick; none does if this is 0.
  std::uint32_t stale_period_ = 0;
  std::uint32_t unrolled_turns_ = 0;
  std::vector<PlannedFault> faults_;
  std::vector<Pick> allowed_;
};

/// Switches threads at random, in bursts whose length varies from execution to execution.
std::unique_ptr<Sampler> make_random_sampler(const model::Job& job);

/// PCT (Burckhardt et al., ASPLOS 2010): strict random priorities, lowered at a few random steps.
std::unique_ptr<Sampler> make_pct_sampler(const model::Job& job);

}  // namespace shmcheck::sim
