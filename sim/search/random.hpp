// SplitMix64: our own generator, so that a seed means the same everywhere.
#pragma once

#include <cstdint>

#include "shmcheck/sim/base/hash.hpp"

namespace shmcheck::sim {

class Random {
 public:
  explicit Random(std::uint64_t seed = 0) : state_(seed) {}

  std::uint64_t next() { return scramble(state_ += golden_gamma); }
  /// `bound` is not 0.
  std::uint32_t below(std::uint64_t bound) {
    return static_cast<std::uint32_t>(((next() >> 32) * bound) >> 32);
  }
  bool one_in(std::uint32_t count) { return below(count) == 0; }

 private:
  std::uint64_t state_;
};

}  // namespace shmcheck::sim
