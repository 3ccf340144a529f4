// Which earlier reads a new write may revisit, after TruSt (Kokologiannakis et al., POPL 2022).
#pragma once

#include <vector>

#include "shmcheck/sim/api/cells.hpp"

namespace shmcheck::sim {

class Revisits {
 public:
  /// The reads that the graph's last event, an unplaced write, may revisit. A revisit drops the later events
  /// that the write does not depend on. So that each result is reached once, all of those must be maximal.
  std::span<const EventId> readers(const Graph& graph);

  /// Whether the unfrozen events below `end` that `last` does not depend on exist, and are all maximal.
  static bool may_drop_all_but_past_of(const Graph& graph, EventId last, EventId end);

 private:
  std::vector<EventId> readers_;
};

}  // namespace shmcheck::sim
