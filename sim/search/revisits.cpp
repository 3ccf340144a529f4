#include "shmcheck/sim/search/revisits.hpp"

#include <algorithm>

namespace shmcheck::sim {

namespace {

/// The earliest read that `write` might revisit. Reads from before its coherence floor are not maximal.
EventId earliest_candidate(const Graph& graph, EventId write) {
  const model::LocationId location = graph[write].location;
  EventId earliest = none;
  const EventId own_read = graph[write].paired_read;
  const model::Position floor =
      own_read == none ? graph.coherence_floor(write) : graph.position_of(graph[own_read]);
  for (model::Position position = floor; position <= graph.last_position(location); ++position) {
    for (EventId read = graph.first_reader_at(location, position); read != none;
         read = graph[read].next_reader) {
      if (!graph.depends_on(write, graph[read])) earliest = std::min(earliest, read);
    }
  }
  return earliest;
}

[[gnu::always_inline]] inline std::span<const EventId> later_writes(const Graph& graph, const Event& access) {
  return graph.writes_to(access.location).subspan(graph.position_of(access));
}

// TruSt's IsMaximallyAdded: an event is judged against those added before it, and the causal past of `write`.
bool was_added_maximally(const Graph& graph, EventId id, EventId write) {
  const Event& event = graph[id];
  // Which thread must be the last to update a word depends on the events that a revisit keeps.
  if (event.kind == EventKind::Choice) return event.value == 0 || (event.ghost && !event.kernel);
  if (!is_access(event) || event.awaited) return true;
  const auto is_previous = [&](EventId other) {
    return other <= id || graph.depends_on(write, graph[other]);
  };
  if (is_read(event)) {
    if (event.source != none && !is_previous(event.source)) return false;
  } else {
    for (EventId read = event.first_reader; read != none; read = graph[read].next_reader) {
      if (read < id) return false;
    }
  }
  for (const EventId later : later_writes(graph, event)) {
    if (is_previous(later)) return false;
  }
  return true;
}

}  // namespace

std::span<const EventId> Revisits::readers(const Graph& graph) {
  readers_.clear();
  const EventId write = graph.size() - 1;
  const EventId earliest = std::max(earliest_candidate(graph, write), graph.frozen_bound());
  if (earliest >= write) return {};
  for (EventId id = write; id-- > earliest;) {
    const Event& event = graph[id];
    if (graph.depends_on(write, event)) continue;
    if (!was_added_maximally(graph, id, write)) break;
    if (is_read(event) && !event.awaited && !event.in_place && event.location == graph[write].location &&
        graph.may_revisit(id, write))
      readers_.push_back(id);
  }
  return readers_;
}

bool Revisits::may_drop_all_but_past_of(const Graph& graph, EventId last, EventId end) {
  bool drops = false;
  for (EventId id = graph.frozen_bound(); id < end; ++id) {
    if (graph.depends_on(last, graph[id])) continue;
    if (!was_added_maximally(graph, id, last)) return false;
    drops = true;
  }
  return drops;
}

}  // namespace shmcheck::sim
