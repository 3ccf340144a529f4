// Arrivals whose order matters only for who is last. Each thread may choose to wait until it is, which gives
// as many executions as there are threads.
#pragma once

#include "shmcheck/sim/api/cells.hpp"

namespace shmcheck::sim {

struct Round {
  bool lacks_only_one() const { return arrived + 1 == parties; }

  std::uint32_t parties;
  std::uint32_t arrived = 0;
  /// A thread has chosen to be last.
  bool is_reserved = false;
  /// It has no events. Its `latest` is set once the round `lacks_only_one`.
  Cell last_call;
};

/// Makes that choice for the running thread. `is_linked` if the arrivals read from each other.
bool waits_to_be_last(Round& round, bool is_linked);

/// For the running thread's arrival, which is not the last.
void count_arrival(Round& round);

}  // namespace shmcheck::sim
