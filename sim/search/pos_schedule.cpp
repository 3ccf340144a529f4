// Runs the step of highest priority. A step that drew a low one stays behind however many unrelated steps
// pass it, so orders that differ are drawn about equally often, where a random walk favours a few.
#include "shmcheck/sim/search/schedule.hpp"

namespace shmcheck::sim {
namespace {

class PosSchedule final : public Schedule {
 public:
  void plan(Random& /*random*/, Outlook /*outlook*/) override { priorities_.clear(); }

  ThreadId choose(Random& random, const Threads& threads, Threads::Current /*current*/,
                  std::uint32_t /*step*/) override {
    priorities_.resize(threads.bound());
    ThreadId chosen = none;
    for (ThreadId thread = threads.next_to_run(0); thread != none; thread = threads.next_to_run(thread + 1)) {
      if (priorities_[thread] == 0) priorities_[thread] = 1 + random.below(UINT32_MAX);
      if (chosen == none || priorities_[thread] > priorities_[chosen]) chosen = thread;
    }
    const std::uint32_t word = threads.next_word(chosen);
    for (ThreadId thread = 0; thread < priorities_.size(); ++thread) {
      if (priorities_[thread] != 0 && threads.next_word(thread) == word) priorities_[thread] = 0;
    }
    return chosen;
  }

 private:
  /// Of each thread's next step; 0 until it is drawn.
  std::vector<std::uint32_t> priorities_;
};

}  // namespace

std::unique_ptr<Schedule> make_pos_schedule() { return std::make_unique<PosSchedule>(); }

}  // namespace shmcheck::sim
