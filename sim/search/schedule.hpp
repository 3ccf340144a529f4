// The ways in which a sampler picks the next thread. Each finds some bugs far sooner than the others.
#pragma once

#include <memory>

#include "shmcheck/sim/run/core/strategy.hpp"
#include "shmcheck/sim/search/random.hpp"

namespace shmcheck::sim {

class Schedule {
 public:
  struct Outlook {
    /// About how often `choose` will be called.
    std::uint32_t steps;
    /// A factor for how long a thread keeps running: 2^n or more in about one of 2^n executions. So a thread
    /// can reach the end of any loop, which adds little to the mean cost.
    std::uint32_t stretch;
  };

  virtual ~Schedule() = default;

  /// Before each execution.
  virtual void plan(Random& random, Outlook outlook) = 0;
  /// Some thread can run. At step 0 none counts as current.
  virtual ThreadId choose(Random& random, const Threads& threads, Threads::Current current,
                          std::uint32_t step) = 0;
};

/// A thread that spins without being recognised would starve the one that it waits for, under strict
/// priorities. So those change now and then, once an execution is much longer than expected.
class Fairness {
 public:
  Fairness() = default;
  explicit Fairness(Schedule::Outlook outlook)
      : first_step_(std::uint64_t{2 * outlook.steps + steps_per_change} * outlook.stretch) {}

  bool demands_change(Random& random, std::uint32_t step) const {
    return step >= first_step_ && random.one_in(steps_per_change);
  }

 private:
  static constexpr std::uint32_t steps_per_change = 64;

  std::uint64_t first_step_ = 0;
};

/// Switches threads at random, in bursts whose length varies from execution to execution.
std::unique_ptr<Schedule> make_random_schedule();

/// PCT (Burckhardt et al., ASPLOS 2010): strict random priorities, lowered at a few random steps.
std::unique_ptr<Schedule> make_pct_schedule();

/// POS (Yuan, Yang and Gu, CAV 2018): each step has a priority, drawn anew when another uses its word.
std::unique_ptr<Schedule> make_pos_schedule();

/// Each place in the code has a priority, so all threads wait at one place while others pass the rest.
std::unique_ptr<Schedule> make_places_schedule();

}  // namespace shmcheck::sim
