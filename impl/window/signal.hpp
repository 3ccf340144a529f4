// The words through which the ranks of a team order their memory. All that order anything go through here.
#pragma once

#include <atomic>
#include <cstdint>

namespace shmcheck {

/// Lives in a segment, and is zero at first.
class Signal {
 public:
  /// What this rank did before is visible to one that has observed the value.
  void publish(std::uint64_t value);
  [[nodiscard]] std::uint64_t observe() const;
  /// Returns the value before, and orders nothing.
  std::uint64_t increment();
  /// Undoes the increment that returned `before`, unless another has followed. Orders nothing.
  bool take_back(std::uint64_t before);
  /// Sets it to 1, and observes whether it was 0.
  bool claim();

 private:
  std::atomic<std::uint64_t> word_;
};

/// Of two ranks that each write, call this and then read, at least one sees the other's write.
void full_fence();

}  // namespace shmcheck
