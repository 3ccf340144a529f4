#include "shmcheck/sim/engine/news.hpp"

#include <algorithm>

#include "shmcheck/sim/engine/engine.hpp"

namespace shmcheck::sim {
namespace {

using model::Event;
using model::EventId;
using model::none;

std::span<const EventId> watched_events(const Thread& thread) {
  return engine().graph->events_of(thread.id).subspan(thread.wait.first_watched);
}

[[gnu::noinline]] bool has_later_news(const Thread& thread, EventId bound) {
  const Engine& state = engine();
  const model::Graph& graph = *state.graph;
  const std::span<const EventId> turn = watched_events(thread);
  for (const EventId id : turn) {
    const Event& access = graph[id];
    if (id >= bound) break;
    if (!is_access(access) || access.paired_read != none) continue;
    const std::span<const EventId> later =
        graph.writes_to(access.location).subspan(graph.position_of(access));
    const auto reads_it_again = [&](EventId other) {
      return other >= bound && is_read(graph[other]) && graph[other].location == access.location;
    };
    if (later.empty() || (bound != none && std::ranges::any_of(turn, reads_it_again))) continue;
    Value left_there = graph.value_at(access.location, graph.position_of(access));
    for (const EventId write : later) {
      if (graph[write].thread == thread.id) {
        left_there = graph[write].value;
      } else if (is_read(access) && !state.notes[write].is_idle) {
        return true;
      }
    }
    // Two waiting loops that store different values in one word are no news to each other.
    if (graph[later.back()].value != left_there && (is_read(access) || !state.notes[later.back()].is_idle))
      return true;
  }
  return false;
}

}  // namespace

bool has_news(const Thread& thread, EventId bound) {
  if (bound == 0) return false;
  const model::Graph& graph = *engine().graph;
  const std::span<const EventId> turn = watched_events(thread);
  const auto is_latest = [&](EventId id) {
    return !is_access(graph[id]) || graph.position_of(graph[id]) == graph.last_position(graph[id].location);
  };
  // The usual case, which needs no closer look.
  if (turn.size() == 1 && is_latest(turn.front())) return false;
  return has_later_news(thread, bound);
}

EventId overwriting_write(const Thread& thread) {
  if (!thread.wait.stores) return none;
  const model::Graph& graph = *engine().graph;
  const std::span<const EventId> turn = watched_events(thread);
  for (const EventId id : turn) {
    const Event& store = graph[id];
    const auto matters_more = [&](EventId other) {
      return graph[other].location == store.location &&
             (is_read(graph[other]) ? !graph[other].awaited : other > id);
    };
    if (!is_write(store) || std::ranges::any_of(turn, matters_more)) continue;
    for (const EventId later : graph.writes_to(store.location).subspan(store.position)) {
      if (graph[later].value != store.value && !engine().notes[later].is_idle) return later;
    }
  }
  return none;
}

}  // namespace shmcheck::sim
