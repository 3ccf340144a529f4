// Which accesses the job's suppressions of data races excuse. A race of such an access ends no execution.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "shmcheck/model/graph/races.hpp"

namespace shmcheck::sim {

struct RaceSuppressions {
  /// Marks the running thread's access if a suppression names its line, and notes which.
  void consider(model::WordAccess& access);

  /// Whether the job has any such suppression.
  bool are_possible = false;
  /// By the hash of a call stack: the index of a suppression, or `none`.
  std::unordered_map<std::uint64_t, std::uint32_t> known;
};

}  // namespace shmcheck::sim
