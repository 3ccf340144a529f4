#include "shmcheck/model/graph/cycles.hpp"

namespace shmcheck::model {

std::vector<EventId> events_apart_within_back_edges(const Graph& graph) {
  std::vector<EventId> spanned;
  EventId earliest_target = none;
  for (EventId id = graph.size(); id-- > 0;) {
    const Event& event = graph[id];
    if (!is_access(event)) continue;
    if (event.apart && is_read(event) && earliest_target <= id) spanned.push_back(id);
    for (EventId read = event.first_reader; read != none; read = graph[read].next_reader)
      earliest_target = std::min(earliest_target, read);
    if (const Position position = graph.position_of(event); position != graph.last_position(event.location))
      earliest_target = std::min(earliest_target, graph.write_at(event.location, position + 1));
  }
  return spanned;
}

bool has_fences(const Graph& graph) {
  for (EventId id = 0; id < graph.size(); ++id) {
    if (graph[id].kind == EventKind::Fence && graph[id].order != Order::Relaxed) return true;
  }
  return false;
}

}  // namespace shmcheck::model
