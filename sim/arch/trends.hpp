// Tells a loop that is only long from one that is endless, by how its comparisons change from turn to turn.
//
// A comparison closes in if its two sides come ever nearer to each other. That of a loop's counter does so
// until the loop ends. It may have begun anew once: after twice, the loop around it has been seen to compare
// too.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "shmcheck/sim/arch/cpu.hpp"

namespace shmcheck::sim::arch {

struct Runnable;

class Trends {
 public:
  void clear();
  /// Before each instruction of a thread. `thread` is any number of its own.
  void note(const Runnable& runnable, const Cpu& cpu, std::uint32_t thread);
  bool some_comparison_closes_in() const;

 private:
  struct Trend {
    std::uint64_t distance = 0;
    /// By how much the distance last fell; 0 if it has not since it last rose.
    std::uint64_t step = 0;
    std::uint32_t rises = 0;
  };

  /// Of the instruction that has set the flags.
  std::optional<std::uint64_t> distance_;
  std::unordered_map<std::uint64_t, Trend> trends_;
};

}  // namespace shmcheck::sim::arch
