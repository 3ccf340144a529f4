#include "shmcheck/sim/search/revisits.hpp"

#include <algorithm>

namespace shmcheck::sim {

using model::Event;
using model::EventId;
using model::Graph;
using model::none;

namespace {

/// The earliest read of the write's location that may not depend on it. Reads from further back than
/// the write's coherence floor are not maximal.
EventId earliest_candidate(const Graph& graph, EventId write) {
  const model::LocationId location = graph[write].location;
  EventId earliest = none;
  for (model::Position position = graph.coherence_floor(write); position <= graph.last_position(location);
       ++position) {
    for (EventId read = graph.first_reader_at(location, position); read != none;
         read = graph[read].next_reader) {
      if (!graph.happens_before(read, write)) earliest = std::min(earliest, read);
    }
  }
  return earliest;
}

std::span<const EventId> later_writes(const Graph& graph, const Event& access) {
  return graph.writes_to(access.location).subspan(graph.position_of(access));
}

}  // namespace

std::span<const EventId> Revisits::readers(const Graph& graph) {
  readers_.clear();
  const EventId write = graph.size() - 1;
  const EventId earliest = std::max(earliest_candidate(graph, write), graph.frozen_bound());
  if (earliest >= write) return {};
  find_prefix(graph);
  for (EventId id = write; id-- > earliest;) {
    const Event& event = graph[id];
    if (is_in_prefix(event)) continue;
    if (!was_added_maximally(graph, id)) break;
    if (is_read(event) && !event.awaited && event.location == graph[write].location) readers_.push_back(id);
  }
  return readers_;
}

const model::Cut& Revisits::kept(const Graph& graph, EventId read) {
  find_prefix(graph);
  for (model::ThreadId thread = 0; thread < prefix_.size(); ++thread) {
    const std::span<const EventId> events = graph.events_of(thread);
    while (prefix_[thread] < events.size() && events[prefix_[thread]] <= read) ++prefix_[thread];
  }
  return prefix_;
}

bool Revisits::is_final(const Graph& graph, EventId read) {
  return std::ranges::any_of(later_writes(graph, graph[read]), [&](EventId write) { return write < read; });
}

void Revisits::find_prefix(const Graph& graph) {
  prefix_.assign(graph.thread_bound(), 0);
  pending_.assign(1, graph.size() - 1);
  while (!pending_.empty()) {
    const Event& last = graph[pending_.back()];
    pending_.pop_back();
    const std::span<const EventId> events = graph.events_of(last.thread);
    for (std::uint32_t& index = prefix_[last.thread]; index <= last.index; ++index) {
      const EventId source = graph[events[index]].source;
      if (source != none && !is_in_prefix(graph[source])) pending_.push_back(source);
    }
  }
}

// TruSt's IsMaximallyAdded. An event is judged against those added before it, and the write's prefix.
bool Revisits::was_added_maximally(const Graph& graph, EventId id) const {
  const Event& event = graph[id];
  if (event.kind == model::EventKind::Choice) return event.value == 0;
  if (!is_access(event) || event.awaited) return true;
  const auto is_previous = [&](EventId other) { return other <= id || is_in_prefix(graph[other]); };
  if (is_read(event)) {
    if (event.source != none && !is_previous(event.source)) return false;
  } else {
    for (EventId read = event.first_reader; read != none; read = graph[read].next_reader) {
      if (read < id) return false;
    }
  }
  return std::ranges::none_of(later_writes(graph, event), is_previous);
}

}  // namespace shmcheck::sim
