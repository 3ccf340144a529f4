// Implements api/history.hpp on the execution's graph.
#include "shmcheck/sim/api/history.hpp"

#include "shmcheck/sim/run/core/scheduler.hpp"

namespace shmcheck::sim {
namespace {

EventId event_at(Moment moment) { return engine().graph->event_at(moment.thread, moment.events); }

bool is_forgotten(Moment moment) {
  const std::uint32_t first = engine().graph->first_index(moment.thread);
  return first != 0 && moment.events <= first;
}

bool is_within_lag(EventId earlier, EventId later) {
  const Graph& graph = *engine().graph;
  return !is_long_before(graph[earlier], graph[later]);
}

}  // namespace

Moment this_moment() { return {running().id, running().executed}; }

bool has_seen_beyond(Moment moment) {
  const std::span<const std::uint32_t> clock = engine().graph->clock(running().last_event);
  return moment.thread < clock.size() && clock[moment.thread] > moment.events;
}

// A skipped call has no events. It repeats a real one, or is part of a look-ahead that is undone.

bool could_precede(Moment start, Moment write) {
  if (running().loops.is_skipping() || is_forgotten(start) || is_forgotten(write)) return false;
  const Graph& graph = *engine().graph;
  return !graph.depends_on(event_at({start.thread, start.events - 1}), graph[event_at(write)]) &&
         is_within_lag(event_at(write), event_at(start));
}

bool is_recent(Moment event) {
  return !running().loops.is_skipping() && !is_forgotten(event) &&
         is_within_lag(event_at(event), running().last_event);
}

Source source_of_last_read() {
  if (running().loops.is_skipping()) return {};
  const Graph& graph = *engine().graph;
  const EventId write = graph[running().last_event].source;
  if (write == none) return {};
  return {graph[write].kernel, !graph.happens_before(write, running().last_event)};
}

std::optional<Moment> find_earlier_write(FunctionRef<bool(Value, Value)> matches) {
  if (running().loops.is_skipping()) return std::nullopt;
  const Graph& graph = *engine().graph;
  const Event& read = graph[running().last_event];
  for (model::Position position = graph.position_of(read); position != 0; --position) {
    const Event& write = graph[graph.write_at(read.location, position)];
    if (matches(graph.value_at(read.location, position - 1), write.value))
      return Moment{write.thread, write.index};
  }
  return std::nullopt;
}

}  // namespace shmcheck::sim
