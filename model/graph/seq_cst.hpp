// RC11's condition on sequentially consistent events (Lahav et al., PLDI 2017):
//
//   scb = po | po≠loc ; hb ; po≠loc | hb∩loc | co | fr
//   psc = ([SC] | [Fsc] ; hb?) ; scb ; ([SC] | hb? ; [Fsc])  |  [Fsc] ; (hb | hb ; eco ; hb) ; [Fsc]
//
// has no cycle.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "shmcheck/model/graph/graph.hpp"

namespace shmcheck::model {

class SeqCstOrder {
 public:
  /// Whether psc has no cycle among `events`. Paths that leave `events` are ignored.
  bool is_acyclic(const Graph& graph, std::span<const EventId> events);

 private:
  enum class Visit : std::uint8_t { Unseen, Open, Closed };

  bool finds_cycle(std::size_t node);
  void add_successors(EventId from);
  void mark_communication(EventId from);
  bool precedes_access(EventId from, EventId to) const;
  bool precedes_fence(EventId from, EventId to) const;
  EventId neighbour(EventId event, int direction, bool other_location) const;

  const Graph* graph_ = nullptr;
  std::vector<EventId> accesses_;
  std::vector<EventId> nodes_;
  std::vector<Visit> visits_;
  /// The successors of the nodes being visited, as a stack.
  std::vector<std::size_t> successors_;
  /// Per location, the least rank in eco of the accesses that the current node's edges can start at.
  std::vector<std::uint32_t> least_rank_;
  /// Per thread, the index of the first access at which the current node's edges end.
  std::vector<std::uint32_t> first_target_;
};

}  // namespace shmcheck::model
