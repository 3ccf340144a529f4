// The memory orders of teams and windows.
#include "shmcheck/impl/window/signal.hpp"

namespace shmcheck {

void Signal::publish(std::uint64_t value) { word_.store(value, std::memory_order_release); }

std::uint64_t Signal::observe() const { return word_.load(std::memory_order_acquire); }

std::uint64_t Signal::increment() { return word_.fetch_add(1, std::memory_order_relaxed); }

bool Signal::take_back(std::uint64_t before) {
  std::uint64_t expected = before + 1;
  return word_.compare_exchange_strong(expected, before, std::memory_order_relaxed);
}

bool Signal::claim() { return word_.exchange(1, std::memory_order_acquire) == 0; }

void full_fence() { std::atomic_thread_fence(std::memory_order_seq_cst); }

}  // namespace shmcheck
