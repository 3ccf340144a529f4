// The sampling strategies. They differ in their schedules, and share how they pick stale values, faults and
// plans for loops. Each execution draws its own mix of those from its number.
#pragma once

#include <array>
#include <memory>

#include "shmcheck/model/records/summary.hpp"
#include "shmcheck/sim/search/schedule.hpp"

namespace shmcheck::sim {

bool must_be_latest(const Event& access);
/// A random consistent pick up to `stalest`, for any other access. `allowed` is only room to work in.
Pick pick_stale(const Decision& decision, Pick stalest, Random& random, std::vector<Pick>& allowed);

class Sampler final : public Strategy {
 public:
  /// `search` is neither `Auto` nor `Exhaustive`.
  Sampler(const model::Job& job, model::Search search);

  /// Execution 0 must run first, to measure the program. The others then depend only on number and seed.
  void begin(std::uint64_t execution, std::uint32_t event_limit = none);

  RunPlan begin_run() override;
  void start_over() override;
  ThreadId schedule(const Threads& threads) override;
  Pick pick(const Decision& decision) override;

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

  std::uint32_t stretch() const;
  void plan_faults();
  Pick pick_access(const Decision& decision);
  Pick pick_plan(const Decision& decision);
  Pick pick_fault(const Decision& decision);

  /// They take turns.
  std::vector<std::unique_ptr<Schedule>> schedules_;
  Schedule* schedule_ = nullptr;
  std::uint64_t seed_;
  std::uint32_t ranks_;
  std::uint32_t max_faults_;
  Random random_;
  std::uint64_t execution_ = 0;
  std::uint32_t event_limit_ = none;
  bool is_measuring_ = false;
  Counts measured_;
  Counts counts_;
  /// One access in this many, on average, considers a stale pick; none does if this is 0.
  std::uint32_t stale_period_ = 0;
  std::uint32_t unrolled_turns_ = 0;
  std::vector<PlannedFault> faults_;
  std::vector<Pick> allowed_;
};

}  // namespace shmcheck::sim
