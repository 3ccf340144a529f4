// What running a program has shown about it, and a later search should know from its start.
#pragma once

#include <cstdint>
#include <map>
#include <set>

namespace shmcheck::sim {

struct Lessons {
  /// For each loop that a look ahead did not see end, the limit of that look.
  std::map<std::uint64_t, std::uint32_t> endless_loops;
  /// The threads whose stack another thread has touched.
  std::set<std::uint32_t> shared_stacks;
};

}  // namespace shmcheck::sim
