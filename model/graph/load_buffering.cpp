#include "shmcheck/model/graph/load_buffering.hpp"

namespace shmcheck::model {
namespace {

/// A write of another thread that `read` could read, if `store` overtook it.
EventId write_behind(const Graph& graph, EventId read, const Event& store) {
  const Event& load = graph[read];
  const Position source = graph.position_of(load);
  for (const EventId id : graph.writes_to(load.location).subspan(source)) {
    const Event& write = graph[id];
    if (write.paired_read == read) continue;
    // Coherence keeps the read from this write, and from all later ones.
    if (graph.happens_before(read, id)) break;
    const EventId first = write.paired_read == none ? id : write.paired_read;
    if (graph[first].index == 0 ||
        !graph.depends_on(graph.events_of(write.thread)[graph[first].index - 1], store))
      continue;
    // An update's own write must come directly after what it reads.
    if (!load.exclusive || graph.coherence_floor(first, source) == source) return id;
  }
  return none;
}

}  // namespace

std::optional<LoadBufferingRace> find_load_buffering_race(const Graph& graph) {
  for (ThreadId thread = 0; thread < graph.thread_bound(); ++thread) {
    // The thread's next relaxed store, and its next to another location than that one, before any fence.
    const Event* next = nullptr;
    const Event* elsewhere = nullptr;
    const std::span<const EventId> events = graph.events_of(thread);
    for (auto id = events.rbegin(); id != events.rend(); ++id) {
      const Event& event = graph[*id];
      if (event.kind == EventKind::Fence) next = elsewhere = nullptr;
      if (event.kernel) continue;
      if (is_write(event) && !releases(event.order)) {
        if (next != nullptr && next->location != event.location) elsewhere = next;
        next = &event;
      }
      if (next == nullptr || !is_read(event) || acquires(event.order) || event.merges) continue;
      // Only an access to the same bytes keeps a store behind a load.
      const bool overlaps = next->location == event.location && (bytes_of(*next) & bytes_of(event)) != 0;
      const Event* store = overlaps ? elsewhere : next;
      const EventId write = store == nullptr ? none : write_behind(graph, *id, *store);
      if (write != none) return LoadBufferingRace{*id, write};
    }
  }
  return std::nullopt;
}

}  // namespace shmcheck::model
