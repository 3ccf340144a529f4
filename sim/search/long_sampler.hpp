// The strategy of long runs: bursts of random length, with stale values just after some of the switches.
#pragma once

#include "shmcheck/sim/run/core/strategy.hpp"
#include "shmcheck/sim/search/random.hpp"

namespace shmcheck::sim {

class LongSampler final : public Strategy {
 public:
  /// Each run is the same execution, which depends on nothing but the job and `execution`.
  LongSampler(const model::Job& job, std::uint64_t execution, std::uint32_t event_limit = none);

  RunPlan begin_run() override;
  ThreadId schedule(const Threads& threads) override;
  Pick pick(const Decision& decision) override;

  /// Whether the latest run could have gone another way.
  bool has_chosen() const { return has_chosen_; }

 private:
  Pick pick_access(const Decision& decision);
  Pick pick_fault(const Question& question);

  std::uint64_t seed_;
  std::uint64_t execution_;
  std::uint32_t event_limit_;
  Random random_;
  /// So many more accesses of this burst may be stale.
  std::uint32_t stale_accesses_ = 0;
  std::uint32_t fault_period_ = 1;
  bool has_chosen_ = false;
  std::vector<Pick> allowed_;
};

}  // namespace shmcheck::sim
