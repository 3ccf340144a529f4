// How one run of the program ends.
#pragma once

#include <cstdint>

namespace shmcheck::sim {

enum class Outcome : std::uint8_t {
  /// Every process has ended.
  Complete,
  /// A thread waits on a value that has been overwritten. Another execution reads the newer one.
  Blocked,
  /// The graph has no consistent continuation, or the run lacked a refinement.
  Inconsistent,
  /// The run learnt how one of its loops must be explored, and the graph has to be run again.
  Revised,
  /// The run reached the job's limit of events.
  TooLong,
  /// The check's time is up.
  Abandoned,
  /// A bug, or something that is not modelled.
  Finding,
};

}  // namespace shmcheck::sim
