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
  void take_back(Graph& graph, EventId first);

  /// Whether the thread has a turn from there on that was taken back before. It must stay, or the search
  /// would stand still.
  bool was_taken_back(ThreadId thread, EventId first) const {
    return thread < watches_.size() && !watches_[thread].empty() &&
           watches_[thread].back().graph_size == first;
  }

  /// Until the thread has run, or something that its turn touched has been written.
  bool contains(const Graph& graph, ThreadId thread) const;

  /// Only the graph's first `size` events are still the same.
  void forget_from(EventId size);
  void clear() { *this = {}; }

 private:
  /// One location of a failed turn.
  struct Watch {
    /// The size of the graph before the turn, and the number of the thread's events in it.
    EventId graph_size;
    std::uint32_t index;
    /// `none` if the turn was the first to touch it: it may come back under any new number.
    model::LocationId location;
    /// The number of writes to it, or else of locations.
    std::uint32_t count;
  };

  static bool has_fired(const Graph& graph, const Watch& watch);

  /// For each thread, in the order in which they were added.
  std::vector<std::vector<Watch>> watches_;
  /// No watch has a larger `graph_size`.
  EventId latest_ = 0;
};

}  // namespace shmcheck::sim
