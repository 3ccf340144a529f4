// How one run of the program ends.
#pragma once

#include <cstdint>

namespace shmcheck::sim {

enum class Outcome : std::uint8_t {
  /// Every process has ended.
  Complete,
  /// A thread waits on a value that has been overwritten. Another execution reads the newer one.
  Blocked,
  /// The graph has no consistent continuation.
  Inconsistent,
  /// Running the graph showed how one of its loops must be explored; it has to be run again.
  Revised,
  /// It reached the job's limit of events.
  Cut,
  /// A bug, or something that is not modelled.
  Finding,
};

}  // namespace shmcheck::sim
