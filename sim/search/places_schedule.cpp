// Runs a thread that is at the place of highest priority. The chance of a bug that needs every one of many
// threads to stay out of some place does not fall with their number, as it does under priorities for threads.
#include <algorithm>

#include "shmcheck/sim/base/hash.hpp"
#include "shmcheck/sim/search/schedule.hpp"

namespace shmcheck::sim {
namespace {

class PlacesSchedule final : public Schedule {
 public:
  void plan(Random& random, Outlook outlook) override {
    constexpr std::uint32_t most_changes = 3;
    change_points_.resize(random.below(most_changes + 1));
    for (std::uint32_t& point : change_points_) point = random.below(outlook.steps);
    salt_ = random.below(UINT32_MAX);
    fairness_ = Fairness(outlook);
  }

  ThreadId choose(Random& random, const Threads& threads, Threads::Current /*current*/,
                  std::uint32_t step) override {
    if (fairness_.demands_change(random, step) || std::ranges::count(change_points_, step) != 0)
      salt_ = random.below(UINT32_MAX);
    ThreadId chosen = none;
    std::uint64_t highest = 0;
    std::uint32_t rivals = 0;
    for (ThreadId thread = threads.next_to_run(0); thread != none; thread = threads.next_to_run(thread + 1)) {
      const std::uint64_t priority = scramble(combine(salt_, threads.next_place(thread)));
      if (priority < highest) continue;
      rivals = priority == highest ? rivals + 1 : 1;
      highest = priority;
      if (rivals == 1 || random.one_in(rivals)) chosen = thread;
    }
    return chosen;
  }

 private:
  std::uint64_t salt_ = 0;
  std::vector<std::uint32_t> change_points_;
  Fairness fairness_;
};

}  // namespace

std::unique_ptr<Schedule> make_places_schedule() { return std::make_unique<PlacesSchedule>(); }

}  // namespace shmcheck::sim
