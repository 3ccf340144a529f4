// Holds what the search and the samplers find in a program with loops against the oracle.
#pragma once

#include "shmcheck/tests/oracle/loop_reference.hpp"
#include "shmcheck/tests/oracle/simulation.hpp"

namespace shmcheck::oracle::loops {

/// `seed` decides what is sampled.
Simulation simulation_of(const Program& program, const sim::Programs& interpreter, std::uint64_t seed);

enum class Verdict : std::uint8_t { Verified, Bounded, Assertion, Hang, Livelock, TooLarge };

/// These throw `std::runtime_error`, which describes the first disagreement. Its words up to a colon give the
/// kind.
Verdict compare_search(const Program& program, const Expected& expected, const Simulation& simulation);
/// Returns how many of the two samplers found a bug.
int compare_samplers(const Expected& expected, const Simulation& simulation);

}  // namespace shmcheck::oracle::loops
