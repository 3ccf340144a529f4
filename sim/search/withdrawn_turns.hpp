// The threads that would only fail a turn of a wait if they ran now.
//
// TruSt finds each graph once whichever thread it schedules. Running a waiter after the write that it waits
// for, and not before, spares a revisit and the execution in which the waiter misses that write.
#pragma once

#include <vector>

#include "shmcheck/sim/api/cells.hpp"

namespace shmcheck::sim {

class WithdrawnTurns {
 public:
  /// Takes a failed turn, the events from `first` on, out of the graph.
  void withdraw(Graph& graph, EventId first);

  /// Whether the thread's turn from `first` on was withdrawn before. It must then stay, or the search loops.
  bool was_withdrawn(ThreadId thread, EventId first) const {
    return thread < watches_.size() && !watches_[thread].empty() &&
           watches_[thread].back().graph_size == first;
  }

  /// True from a withdrawal until the thread runs, or a location that the turn touched is written.
  bool contains(const Graph& graph, ThreadId thread) const;

  /// Forgets the turns that were withdrawn after the graph's first `size` events, which alone are unchanged.
  void forget_from(EventId size);
  void clear() { *this = {}; }

 private:
  /// One location of a failed turn.
  struct Watch {
    /// The size of the graph before the turn, and the thread's number of events at that point.
    EventId graph_size;
    std::uint32_t index;
    /// `none` if the turn was the first to access the location, which may come back under any new number.
    model::LocationId location;
    /// The number of writes to the location at the withdrawal or, if `location` is `none`, of locations.
    std::uint32_t count;
  };

  static bool has_fired(const Graph& graph, const Watch& watch);

  /// For each thread, its watches in the order in which they were added.
  std::vector<std::vector<Watch>> watches_;
  /// No watch has a larger `graph_size`.
  EventId latest_ = 0;
};

}  // namespace shmcheck::sim
