// The random sampler: runs a randomly chosen thread for a burst of steps.
#include "shmcheck/sim/search/sampler.hpp"

namespace shmcheck::sim {
namespace {

class RandomSampler final : public Sampler {
 public:
  using Sampler::Sampler;

 private:
  void plan(std::uint32_t /*steps*/) override { burst_ = stretch() << random().below(3); }

  ThreadId choose_thread(const Threads& threads, Threads::Current current, std::uint32_t /*step*/) override {
    if (current.can_run && !random().one_in(burst_)) return current.thread;
    for (const ThreadId bound = threads.bound();;) {
      const ThreadId thread = random().below(bound);
      if (thread == current.thread ? current.can_run : threads.can_run(thread)) return thread;
    }
  }

  std::uint32_t burst_ = 1;
};

}  // namespace

std::unique_ptr<Sampler> make_random_sampler(const model::Job& job) {
  return std::make_unique<RandomSampler>(job);
}

}  // namespace shmcheck::sim
