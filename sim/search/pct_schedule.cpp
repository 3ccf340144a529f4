// Runs the thread of highest priority, and lowers that priority at a few random steps.
#include <algorithm>

#include "shmcheck/sim/search/schedule.hpp"

namespace shmcheck::sim {
namespace {

class PctSchedule final : public Schedule {
 public:
  void plan(Random& random, Outlook outlook) override {
    // Most bugs need few changes of priority; a few need more.
    constexpr std::array<std::uint32_t, 8> changes{0, 1, 1, 2, 2, 3, 4, 8};
    change_points_.resize(changes[random.below(changes.size())]);
    for (std::uint32_t& point : change_points_) point = random.below(outlook.steps);
    by_priority_.clear();
    fairness_ = Fairness(outlook);
  }

  ThreadId choose(Random& random, const Threads& threads, Threads::Current current,
                  std::uint32_t step) override {
    for (auto thread = static_cast<ThreadId>(by_priority_.size()); thread < threads.bound(); ++thread) {
      by_priority_.insert(by_priority_.begin() + random.below(thread + 1), thread);
    }
    if (fairness_.demands_change(random, step) ||
        (step != 0 && std::ranges::count(change_points_, step) != 0)) {
      const auto lowered = std::ranges::find(by_priority_, current.thread);
      std::rotate(lowered, lowered + 1, by_priority_.end());
    }
    return *std::ranges::find_if(by_priority_, [&](ThreadId thread) { return threads.can_run(thread); });
  }

 private:
  std::vector<ThreadId> by_priority_;
  std::vector<std::uint32_t> change_points_;
  Fairness fairness_;
};

}  // namespace

std::unique_ptr<Schedule> make_pct_schedule() { return std::make_unique<PctSchedule>(); }

}  // namespace shmcheck::sim
