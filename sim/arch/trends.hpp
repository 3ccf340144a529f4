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
  std::uint64_t instructions() const { return instructions_; }
  /// Of the comparisons that close in; 0 if there is none.
  std::uint64_t most_turns_left() const;
  bool some_comparison_closes_in() const { return most_turns_left() != 0; }
  /// Whether a branch has always gone one way on numbers that jump about and never come back, as in a search
  /// for a hash's input. Nothing then tells when it will go the other.
  bool some_branch_is_erratic() const;

 private:
  struct Trend {
    std::uint64_t distance = 0;
    /// By how much the distance last fell; 0 if it has not since it last rose.
    std::uint64_t step = 0;
    std::uint32_t rises = 0;
    std::uint32_t falls = 0;
    /// The distance at the latest rise whose number was a power of two, and whether one has come back.
    std::uint64_t anchor = 0;
    bool repeats = false;
    /// A bit for each way that the branch has gone.
    unsigned ways = 0;
  };

  std::uint64_t instructions_ = 0;
  /// Of the instruction that has set the flags.
  std::optional<std::uint64_t> distance_;
  /// Of a recent instruction that has dropped some bits of a number, and how many have run since.
  std::optional<std::uint64_t> carry_;
  std::uint32_t carry_age_ = 0;
  std::unordered_map<std::uint64_t, Trend> trends_;
};

}  // namespace shmcheck::sim::arch
