// The chain of communication that comes closest to ordering two racing accesses.
#pragma once

#include <vector>

#include "shmcheck/traces/history.hpp"

namespace shmcheck::traces {

/// One reads-from edge of a chain.
struct Link {
  StepIndex writer = 0;
  StepIndex reader = 0;
  /// The writer neither releases nor follows a release fence that the chain passes.
  bool weak_writer = false;
  /// The reader neither acquires nor precedes an acquire fence that the chain passes.
  bool weak_reader = false;
  /// A system call that saw another's effect, which orders no memory.
  bool weak_call = false;
};

inline bool is_weak(const Link& link) { return link.weak_writer || link.weak_reader || link.weak_call; }

/// Of all chains of program order and reads-from that lead from `first` to `second`, the one that
/// takes the fewest changes to synchronise. Empty if there is no chain at all.
std::vector<Link> closest_chain(const History& history, StepIndex first, StepIndex second);

}  // namespace shmcheck::traces
