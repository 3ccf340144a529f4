// Spins on the processor, or hands it round among the ranks that share it.
#include "shmcheck/impl/window/spinner.hpp"

#include <chrono>

#include "shmcheck/impl/barrier/barrier.hpp"

namespace shmcheck {
namespace {

constexpr int brief_spins = 96;
constexpr int yields_before_sleep = 32;
/// Shorter than the scheduler's time slice, and longer than a round of ranks that only look and yield.
constexpr std::chrono::microseconds slow_yield{500};

}  // namespace

bool Spinner::spin_until(Callback<bool()> condition) {
  if (yields_) return yield_until(condition);
  // After a spin in vain the awaited rank may well be waiting for this very processor.
  const int turns = was_in_vain_ ? brief_spins : spins_between_checks;
  bool holds = false;
  for (int turn = 0; turn < turns && !holds; ++turn) {
    pause_processor();
    holds = condition();
  }
  was_in_vain_ = !holds;
  return holds;
}

// A process that computes keeps the processor for a whole slice, unless a sleeper is woken. So beside one
// it is quicker to sleep, and the warm-up starts over.
bool Spinner::yield_until(Callback<bool()> condition) {
  for (int turn = 0; turn < yields_before_sleep && is_on(); ++turn) {
    const auto before = std::chrono::steady_clock::now();
    sched_yield();
    if (std::chrono::steady_clock::now() - before > slow_yield) steps_left_ = warm_up_;
    if (condition()) return true;
  }
  return false;
}

}  // namespace shmcheck
