// The ways in which a search saves work. None changes which complete graphs it finds, and tests compare that.
#pragma once

namespace shmcheck::sim {

struct Optimisations {
  /// A thread whose next turn would fail runs after the others.
  bool waiters_last = true;
  /// An execution ends once a turn has failed on a value that was already overwritten.
  bool stale_waits = true;
  /// Threads that depend on a write which a waiter has missed run no further.
  bool missed_writes = true;
  /// A turn that has failed on a value before is not run on it again.
  bool known_failed_turns = true;
  bool checkpoints = true;
};

}  // namespace shmcheck::sim
