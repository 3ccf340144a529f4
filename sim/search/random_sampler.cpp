// The random strategy.
#include "shmcheck/sim/search/sampler.hpp"

namespace shmcheck::sim {
namespace {

class RandomSampler final : public Sampler {
 public:
  using Sampler::Sampler;

 private:
  void plan(std::uint32_t /*steps*/) override { burst_ = 1U << random().below(4); }

  model::ThreadId choose_thread(const Threads& threads, std::uint32_t step) override {
    if (step != 0 && !random().one_in(burst_) && threads.can_run(threads.current())) return threads.current();
    for (;;) {
      const model::ThreadId thread = random().below(threads.bound());
      if (threads.can_run(thread)) return thread;
    }
  }

  std::uint32_t burst_ = 1;
};

}  // namespace

std::unique_ptr<Sampler> make_random_sampler(const model::Job& job) {
  return std::make_unique<RandomSampler>(job);
}

}  // namespace shmcheck::sim
