// The PCT sampler: runs the thread of highest priority, and lowers that priority at a few random steps.
#include <algorithm>

#include "shmcheck/sim/search/sampler.hpp"

namespace shmcheck::sim {
namespace {

class PctSampler final : public Sampler {
 public:
  using Sampler::Sampler;

 private:
  void plan(std::uint32_t steps) override {
    // Most bugs need few changes of priority; a few need more.
    constexpr std::array<std::uint32_t, 8> changes{0, 1, 1, 2, 2, 3, 4, 8};
    change_points_.resize(changes[random().below(changes.size())]);
    for (std::uint32_t& point : change_points_) point = random().below(steps);
    by_priority_.clear();
    fair_after_ = std::uint64_t{2 * steps + steps_per_fair_change} * stretch();
  }

  ThreadId choose_thread(const Threads& threads, Threads::Current current, std::uint32_t step) override {
    for (auto thread = static_cast<ThreadId>(by_priority_.size()); thread < threads.bound(); ++thread) {
      by_priority_.insert(by_priority_.begin() + random().below(thread + 1), thread);
    }
    // A thread that spins without being recognised would otherwise starve the one it waits for.
    const bool is_overdue = step >= fair_after_ && random().one_in(steps_per_fair_change);
    if (is_overdue || (step != 0 && std::ranges::count(change_points_, step) != 0)) {
      const auto lowered = std::ranges::find(by_priority_, current.thread);
      std::rotate(lowered, lowered + 1, by_priority_.end());
    }
    return *std::ranges::find_if(by_priority_, [&](ThreadId thread) { return threads.can_run(thread); });
  }

  static constexpr std::uint32_t steps_per_fair_change = 64;

  std::vector<ThreadId> by_priority_;
  std::vector<std::uint32_t> change_points_;
  std::uint64_t fair_after_ = 0;
};

}  // namespace

std::unique_ptr<Sampler> make_pct_sampler(const model::Job& job) { return std::make_unique<PctSampler>(job); }

}  // namespace shmcheck::sim
