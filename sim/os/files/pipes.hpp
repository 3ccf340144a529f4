// Pipes. A write happens before the read that takes its bytes, and the last close before the end of file.
#pragma once

#include <cstddef>
#include <span>

#include "shmcheck/sim/os/files/descriptors.hpp"

namespace shmcheck::sim::files {

struct Pipe {
  /// The interned bytes that have not been read yet.
  Cell bytes;
  /// The first holds of the two ends.
  Id read_end = 0;
  Id write_end = 0;
};

/// The bytes taken, or else `error`: 0 at the end of file.
struct Received {
  std::span<const std::byte> bytes;
  Result error = 0;
};

Received read_pipe(OpenFile& file, std::size_t limit);

/// `broken` is set if the caller must get SIGPIPE.
Result write_pipe(OpenFile& file, std::span<const std::byte> bytes, bool& broken);

/// What `poll` reports for this end, of `wanted` and the events that need no asking for.
int pipe_events(OpenFile& file, int wanted);

}  // namespace shmcheck::sim::files
