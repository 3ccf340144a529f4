// The state of waiting/closing_loops.cpp.
#pragma once

#include <cstdint>

#include "shmcheck/sim/arch/trends.hpp"

namespace shmcheck::sim {

struct ClosingLoops {
  bool is_following() const { return calls_left != 0; }

  std::uint32_t calls_left = 0;
  /// Each thread is followed for so many, so that one which computes much leaves the others theirs.
  std::uint32_t instructions = 0;
  /// Counts the times that loops have been followed.
  std::uint64_t round = 0;
  arch::Trends trends;
};

}  // namespace shmcheck::sim
