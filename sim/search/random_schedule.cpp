// Runs a randomly chosen thread for a burst of steps.
#include "shmcheck/sim/search/schedule.hpp"

namespace shmcheck::sim {
namespace {

class RandomSchedule final : public Schedule {
 public:
  void plan(Random& random, Outlook outlook) override { burst_ = outlook.stretch << random.below(3); }

  ThreadId choose(Random& random, const Threads& threads, Threads::Current current,
                  std::uint32_t /*step*/) override {
    if (current.can_run && !random.one_in(burst_)) return current.thread;
    for (const ThreadId bound = threads.bound();;) {
      const ThreadId thread = random.below(bound);
      if (thread == current.thread ? current.can_run : threads.can_run(thread)) return thread;
    }
  }

 private:
  std::uint32_t burst_ = 1;
};

}  // namespace

std::unique_ptr<Schedule> make_random_schedule() { return std::make_unique<RandomSchedule>(); }

}  // namespace shmcheck::sim
