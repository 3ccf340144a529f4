// How one run of the program ends.
#pragma once

#include <cstdint>
#include <optional>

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
  /// The run reached its limit of events, or has a loop that would outlast any look-ahead.
  TooLong,
  /// The check's time is up.
  Abandoned,
  /// A bug, or something that is not modelled.
  Finding,
};

/// Where a long run has ended. That tells the run which repeats it what to record.
struct LongEnding {
  /// The first access of a race, which may lie far back.
  struct Access {
    std::uint64_t word;
    std::uint32_t thread;
    std::uint32_t epoch;
  };

  std::uint32_t events = 0;
  std::optional<Access> earlier_access;
};

}  // namespace shmcheck::sim
