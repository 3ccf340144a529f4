#include "shmcheck/model/graph/load_buffering.hpp"

namespace shmcheck::model {
namespace {

bool is_relaxed_load(const Event& event) {
  return is_read(event) && !event.kernel && !event.merges && !acquires(event.order);
}
bool is_relaxed_store(const Event& event) {
  return is_write(event) && !event.kernel && !releases(event.order);
}
/// Only an access to the same bytes keeps a relaxed store behind a relaxed load.
bool overlap(const Event& one, const Event& other) {
  return one.location == other.location && (bytes_of(one) & bytes_of(other)) != 0;
}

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

bool follows_relaxed_load(const Graph& graph, const Event& store) {
  const std::span<const EventId> events = graph.events_of(store.thread);
  for (std::uint32_t index = store.index; index-- > 0;) {
    const Event& event = graph[events[index]];
    if (event.kind == EventKind::Fence) break;
    if (overlap(event, store) ? is_relaxed_store(event) && event.untouched == store.untouched
                              : is_relaxed_load(event))
      return is_read(event);
  }
  return false;
}

std::optional<LoadBufferingRace> find_load_buffering_race(const Graph& graph, ThreadId thread) {
  // The thread's next relaxed store, and its next to other bytes than that one, before any fence.
  const Event* next = nullptr;
  const Event* elsewhere = nullptr;
  const std::span<const EventId> events = graph.events_of(thread);
  for (auto id = events.rbegin(); id != events.rend(); ++id) {
    const Event& event = graph[*id];
    if (event.kind == EventKind::Fence) next = elsewhere = nullptr;
    if (is_relaxed_store(event)) {
      if (next != nullptr && (next->location != event.location || next->untouched != event.untouched))
        elsewhere = next;
      next = &event;
    }
    if (next == nullptr || !is_relaxed_load(event)) continue;
    const Event* store = overlap(*next, event) ? elsewhere : next;
    const EventId write = store == nullptr ? none : write_behind(graph, *id, *store);
    if (write != none) return LoadBufferingRace{*id, write};
  }
  return std::nullopt;
}

}  // namespace shmcheck::model
