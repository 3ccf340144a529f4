// Runs a program in the simulator, by every strategy, and holds what they find against the oracle.
#pragma once

#include <cstdint>
#include <string>

#include "shmcheck/sim/run/simulator.hpp"
#include "shmcheck/tests/oracle/enumerate.hpp"

namespace shmcheck::oracle {

/// Executions that were found in the oracle's sets.
struct Compared {
  std::uint64_t searched = 0;
  /// By searches that were split, and into how many parts.
  std::uint64_t split = 0;
  std::uint64_t parts = 0;
  std::uint64_t sampled = 0;
};

class Comparison {
 public:
  /// The path of the interpreter, built for the simulator.
  explicit Comparison(const std::string& interpreter);

  /// Throws `std::runtime_error`, which describes the first disagreement. `seed` decides where the search
  /// is split and what is sampled.
  void check(const Program& program, Model model, const Behaviour& expected, std::uint64_t seed);

  const Compared& compared(Model model) const { return compared_[model]; }

 private:
  model::Job job_;
  sim::Simulator simulator_;
  std::array<Compared, all_models.size()> compared_;
};

}  // namespace shmcheck::oracle
