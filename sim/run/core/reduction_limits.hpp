// What runs have shown about where the reductions of a search hold.
#pragma once

#include <cstdint>
#include <set>

#include "shmcheck/model/records/reductions.hpp"
#include "shmcheck/sim/base/hash.hpp"

namespace shmcheck::sim {

using model::Reduction, model::Reductions;

/// These take edges of happens-before out of the graph, so they can only add behaviours.
inline constexpr Reductions weakening_reductions{Reduction::Locks, Reduction::Updates, Reduction::Symmetry};

/// Names what a reduction acts on: a lock, a word, a barrier or a thread's routine.
using Subject = std::uint32_t;

inline constexpr unsigned reduction_bits = 3;

constexpr Subject subject_of(Reduction reduction, std::uint64_t name) {
  return static_cast<Subject>(scramble(name) << reduction_bits) | static_cast<Subject>(reduction);
}
constexpr Reduction reduction_of(Subject subject) {
  return static_cast<Reduction>(subject % (1U << reduction_bits));
}

struct ReductionLimits {
  /// A search makes no use of these reductions, nor of any on these subjects.
  Reductions refused;
  std::set<Subject> refused_subjects;
  /// The routines that enough threads run for symmetry to pay, and the barriers whose last thread matters.
  std::set<Subject> marked_subjects;

  bool operator==(const ReductionLimits&) const = default;
  void add(const ReductionLimits& other) {
    refused.add(other.refused);
    refused_subjects.insert(other.refused_subjects.begin(), other.refused_subjects.end());
    marked_subjects.insert(other.marked_subjects.begin(), other.marked_subjects.end());
  }
};

}  // namespace shmcheck::sim
