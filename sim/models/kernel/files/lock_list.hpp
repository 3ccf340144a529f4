// An entry in a file's list of locks.
#pragma once

#include <fcntl.h>

#include <cstdint>
#include <limits>

#include "shmcheck/sim/models/kernel/files/state.hpp"

namespace shmcheck::sim::files {

inline constexpr std::int64_t end_of_file = std::numeric_limits<std::int64_t>::max();

/// Has no padding, so that equal lists intern to the same value.
struct Lock {
  std::int64_t first = 0;
  std::int64_t last = end_of_file;
  /// The first hold of the open file that owns it, or 0 if a process does.
  Id file = 0;
  std::int32_t pid = -1;
  std::int32_t type = F_UNLCK;
};

inline bool same_owner(const Lock& one, const Lock& other) {
  return one.file == other.file && one.pid == other.pid;
}

inline bool stops(const Lock& held, const Lock& wanted) {
  return wanted.type != F_UNLCK && (held.type == F_WRLCK || wanted.type == F_WRLCK) &&
         !same_owner(held, wanted) && held.first <= wanted.last && wanted.first <= held.last;
}

}  // namespace shmcheck::sim::files
