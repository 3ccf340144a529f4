// Which earlier reads a new write may revisit, after TruSt (Kokologiannakis et al., POPL 2022).
#pragma once

#include <vector>

#include "shmcheck/sim/api/cells.hpp"

namespace shmcheck::sim {

/// In all of these, the write is the graph's last event.
class Revisits {
 public:
  /// A revisit drops the events after the read that the write does not depend on. Many graphs would
  /// lead to the same result, so only the one in which those events were all added maximally does.
  /// The write must not have been placed.
  std::span<const EventId> readers(const Graph& graph);

  /// The same condition for dropping every event that `last` does not depend on, below `end`.
  /// There must be one, and it must not be frozen.
  static bool may_drop_all_but_past_of(const Graph& graph, EventId last, EventId end);

 private:
  std::vector<EventId> readers_;
};

}  // namespace shmcheck::sim
