// Iterative deepening: the bound on loop turns for one exhaustive search after another.
#pragma once

#include <algorithm>
#include <cstdint>

#include "shmcheck/sim/check/tally.hpp"

namespace shmcheck::sim {

class Deepening {
 public:
  /// `limit` is the job's `limits.loop_turns`.
  explicit Deepening(std::uint32_t limit) : limit_(limit), bound_(std::min(limit, 2U)) {}

  std::uint32_t bound() const { return bound_; }
  /// No loop seen so far has more turns than the bound, or the job allows no larger one.
  bool is_last() const { return is_last_; }

  /// Raises the bound to the job's limit. False if the job has none.
  bool go_to_limit() {
    if (limit_ != UINT32_MAX) bound_ = limit_;
    return limit_ != UINT32_MAX;
  }

  /// Raises the bound, given what the last search `found`. False if a deeper search would find no more.
  bool go_deeper(const Tally& found) {
    const std::uint64_t longest = found.cuts.longest_loop;
    if (longest == 0 || bound_ == limit_) return false;
    const std::uint64_t runs = found.complete + found.spurious + found.blocked;
    // Some cuts do not depend on the bound.
    if (longest < bound_ && runs == runs_) return false;
    // Double the bound, but jump to the longest loop if that is near or the last raise added no runs.
    const bool is_in_reach = longest != UINT32_MAX && (longest <= 4ULL * bound_ || runs <= runs_);
    const std::uint64_t next = is_in_reach && longest > bound_ ? longest : 2ULL * bound_;
    bound_ = static_cast<std::uint32_t>(std::min<std::uint64_t>(next, limit_));
    is_last_ = bound_ == limit_ || bound_ >= longest;
    runs_ = runs;
    return true;
  }

 private:
  std::uint32_t limit_;
  std::uint32_t bound_;
  bool is_last_ = false;
  std::uint64_t runs_ = 0;
};

}  // namespace shmcheck::sim
