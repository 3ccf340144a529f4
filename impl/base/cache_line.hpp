// The unit in which shared memory is laid out, so that different writers do not share a line.
#pragma once

#include <cstddef>

namespace shmcheck {

/// Part of the segments' layout, and so the same for every compiler and processor.
inline constexpr std::size_t cache_line_bytes = 64;

constexpr std::size_t round_up_to_cache_line(std::size_t bytes) {
  return (bytes + cache_line_bytes - 1) / cache_line_bytes * cache_line_bytes;
}

}  // namespace shmcheck
