#include "shmcheck/model/graph/plain_cycles.hpp"

namespace shmcheck::model {
namespace {

bool is_seq_cst_fence(const Event& event) {
  return event.kind == EventKind::Fence && event.order == Order::SeqCst;
}

/// A reading of the time releases nothing, so reading from one is no edge of psc.
bool is_seq_cst_access(const Event& event) {
  return is_access(event) && event.order == Order::SeqCst && !event.clock;
}

}  // namespace

bool PlainCycles::passes_through(const Graph& graph, EventId access) {
  const Event& event = graph[access];
  if (graph.has_parts() || event.peeks) return false;
  if (is_seq_cst_access(event)) return finds(graph, event, Kind::OfAccesses, event.index + 1);
  // A fence that lies further back is left to the whole check.
  constexpr std::uint32_t most_steps = 16;
  for (std::uint32_t index = event.index;
       index-- > graph.first_index(event.thread) && event.index - index <= most_steps;) {
    if (is_seq_cst_fence(graph[graph.event_at(event.thread, index)]))
      return finds(graph, event, Kind::OfFences, index);
  }
  return false;
}

/// The cycle is closed by reaching an event of the access's thread below `closing_index`.
bool PlainCycles::finds(const Graph& graph, const Event& access, Kind kind, std::uint32_t closing_index) {
  if (marks_.size() < graph.size()) marks_.resize(std::size_t{graph.size()} * 2);
  ++search_;
  reached_.clear();
  follow_communication(graph, access, kind);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is walked.
  for (std::size_t next = 0; next < reached_.size(); ++next) {
    const Event& event = graph[reached_[next]];
    if (event.thread == access.thread && event.index < closing_index) return true;
    follow_communication(graph, event, kind);
    follow_program_order(graph, event, kind);
  }
  return false;
}

void PlainCycles::follow_communication(const Graph& graph, const Event& event, Kind kind) {
  if (!is_access(event) || event.peeks) return;
  const auto counts = [&](EventId id) {
    return kind == Kind::OfFences ? !graph[id].peeks : is_seq_cst_access(graph[id]);
  };
  for (EventId reader = event.first_reader; reader != none; reader = graph[reader].next_reader) {
    if (counts(reader)) reach(reader);
  }
  for (const EventId later : graph.writes_to(event.location).subspan(graph.position_of(event))) {
    if (counts(later)) return reach(later);
  }
}

// With fences, an access leads to the next fence, and a fence along the edges of the accesses up to the next.
void PlainCycles::follow_program_order(const Graph& graph, const Event& event, Kind kind) {
  for (const EventId id : graph.events_from(event.thread, event.index + 1)) {
    if (kind == Kind::OfFences ? is_seq_cst_fence(graph[id]) : is_seq_cst_access(graph[id])) return reach(id);
    if (event.kind == EventKind::Fence) follow_communication(graph, graph[id], kind);
  }
}

void PlainCycles::reach(EventId event) {
  if (std::exchange(marks_[event], search_) != search_) reached_.push_back(event);
}

}  // namespace shmcheck::model
