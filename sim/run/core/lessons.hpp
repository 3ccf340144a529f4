// What running a program has shown about it, and a later search should know from its start.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>

#include "shmcheck/model/records/job.hpp"
#include "shmcheck/sim/run/core/reduction_limits.hpp"

namespace shmcheck::sim {

/// A loop that a look-ahead did not see end.
struct EndlessLoop {
  std::uint32_t calls_followed = 0;
  /// The mean sleep per call, over the later part of the look-ahead.
  std::uint64_t sleep_per_call_ns = 0;
  bool closes_in = false;
};

/// Facts that change what a run does. They are fixed for a search: one that learns more starts again.
struct Premises {
  /// Words of a thread's stack that it writes in a loop, and another thread writes too.
  std::set<std::uint64_t> contended_stack_words;
  /// Every look-ahead uses `full_look_ahead_limit()`, the limit for reporting a hang.
  bool looks_fully_ahead = false;
  /// Unordered atomic accesses to one word differ in size, so sites must be followed to refine them.
  bool mixes_sizes = false;
  model::Refinements refinements;
  ReductionLimits reduction_limits;

  bool operator==(const Premises&) const = default;
  void add(const Premises& other) {
    contended_stack_words.insert(other.contended_stack_words.begin(), other.contended_stack_words.end());
    looks_fully_ahead |= other.looks_fully_ahead;
    mixes_sizes |= other.mixes_sizes;
    refinements.add(other.refinements);
    reduction_limits.add(other.reduction_limits);
  }
};

struct Lessons {
  std::map<std::uint64_t, EndlessLoop> endless_loops;
  /// The threads whose stack another thread has touched.
  std::set<std::uint32_t> shared_stacks;
  /// Some allocation could take one of these.
  std::set<model::FreedBlocks> reusable_frees;
  /// The program could notice if one of these came back. It is for the check to add them to the refinements.
  std::set<model::FreedBlocks> noticed_frees;
  /// The first sample was too long to keep its graph.
  bool needs_long_runs = false;
  Premises premises;
};

}  // namespace shmcheck::sim
