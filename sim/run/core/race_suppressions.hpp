// Finds the accesses that the job's data-race suppressions cover. A race of such an access ends no execution.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "shmcheck/model/graph/races.hpp"

namespace shmcheck::sim {

struct RaceSuppressions {
  /// If a suppression matches the running thread's line, marks `access` and puts the rule's index in `note`.
  void consider(model::WordAccess& access);

  /// Whether the job has any data-race suppression.
  bool are_possible = false;
  /// A cache from `call_context()` to the index of the matching suppression, or `none`.
  std::unordered_map<std::uint64_t, std::uint32_t> known;
};

}  // namespace shmcheck::sim
