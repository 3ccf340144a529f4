// Decides which writes of other threads give a waiting thread a reason for another turn.
#include "shmcheck/sim/run/core/wake_conditions.hpp"

#include <algorithm>

namespace shmcheck::sim {
namespace {

/// The writes that are coherence-later than a read's source or a store. Clocks and RMWs' writes have none.
model::Events writes_after(const Graph& graph, const Event& event) {
  if (!is_access(event) || event.clock || event.paired_read != none) return {};
  return graph.writes_to(event.location).subspan(graph.position_of(event));
}

/// Whether the write is part of a mere retry. If those woke waiters, the waiters would never come to rest.
bool is_retry(EventId id, const Thread& waiter) {
  const Engine& state = engine();
  const Event& event = (*state.graph)[id];
  const Loops& writer = state.thread(event.thread).loops;
  return state.notes[id].is_idle || event.index >= writer.idle_from() ||
         (waiter.wait.writes && writer.works_long());
}

/// Whether a value left by a retry of `writer` wakes `waiter`: not if the two could wake each other for ever.
bool is_worth_a_turn(const Thread& waiter, const Thread& writer) {
  if (writer.id == engine().driver) return true;
  if (waiter.wait.writes) return false;
  return waiter.wait.after != Wait::Restoring ||
         (writer.status != Status::Ready && writer.status != Status::Yielding);
}

/// A waiter that misses ever more writes makes a run quadratic, so a first sample gives way to a long run.
void count_scanned_writes(std::size_t count) {
  constexpr std::uint64_t most_scanned = 1 << 27;
  if (engine().plan.event_limit == none || engine().is_long) return;
  if ((engine().scanned_writes += count) > most_scanned) end_execution(Outcome::TooLong);
}

[[gnu::noinline]] bool has_later_unseen_write(const Thread& thread, model::Events turn) {
  const Graph& graph = *engine().graph;
  for (const EventId id : turn) {
    const Event& access = graph[id];
    const model::Events later = writes_after(graph, access);
    if (later.empty()) continue;
    count_scanned_writes(later.size());
    Value left = graph.value_at(access.location, graph.position_of(access));
    for (const EventId write : later) {
      if (graph[write].thread == thread.id) {
        left = graph[write].value;
      } else if (!is_retry(write, thread) && !keeps_value(graph, graph[write])) {
        return true;
      }
    }
    const Event& latest = graph[later.back()];
    if (is_read(access) && latest.value != left && is_worth_a_turn(thread, engine().thread(latest.thread)))
      return true;
  }
  return false;
}

}  // namespace

bool has_unseen_write(const Thread& thread, model::Events turn) {
  if (turn.size() == 1 && writes_after(*engine().graph, (*engine().graph)[turn.front()]).empty())
    return false;
  return has_later_unseen_write(thread, turn);
}

bool has_unrevisitable_write(const Thread& thread) {
  const Graph& graph = *engine().graph;
  if (graph.frozen_bound() == 0 && !engine().has_slept) return false;
  if ((thread.wait.after == Wait::Endless || thread.loops.is_past_bound()) && !has_unseen_write(thread))
    return false;
  bool has_any = false;
  bool has_revisitable = false;
  for (const EventId id : watched_events(thread)) {
    EventId frozen_at = id < graph.frozen_bound() ? id : none;
    while (frozen_at != none && !graph[frozen_at].freezes) ++frozen_at;
    for (const EventId write : writes_after(graph, graph[id])) {
      if (graph[write].thread == thread.id || keeps_value(graph, graph[write])) continue;
      const bool is_progress = !is_retry(write, thread);
      // The thread kept polling, so it may lag from the first write that it missed, and see only this one.
      if (is_progress && is_read(graph[id]) && is_long_before(graph[id], graph[write])) return true;
      // A store can be ordered after the write, but unlike a read it does not inherit the write's time.
      const bool is_in_time = is_read(graph[id]) ? !is_long_before(graph[id], graph[write])
                                                 : graph[write].slept_ms <= graph[id].slept_ms;
      const bool was_revisitable = is_in_time && write < frozen_at;
      has_revisitable |= was_revisitable && is_progress;
      has_any |= !was_revisitable && (is_progress || is_read(graph[id]));
    }
  }
  // If a write could revisit the turn, another execution has the thread see that write.
  return has_any && !has_revisitable;
}

bool waits_in_vain(const Thread& thread) {
  const Wait& wait = thread.wait;
  return thread.status == Status::Discarded ||
         (thread.status == Status::Waiting &&
          ((wait.is_spurious && !wait.is_asleep) || has_unseen_write(thread)));
}

bool is_dropped(EventId id) {
  const Engine& state = engine();
  const Event& event = (*state.graph)[id];
  if (event.thread >= state.thread_bound) return false;
  const Thread& thread = state.thread(event.thread);
  if (event.index >= thread.executed) return false;
  return state.notes[id].is_idle ||
         (thread.status == Status::Waiting && event.index >= thread.wait.first_watched);
}

bool watches(const Thread& reader, model::Events writes) {
  const Graph& graph = *engine().graph;
  return std::ranges::any_of(failed_turn(reader), [&](EventId read) {
    return is_read(graph[read]) && std::ranges::any_of(writes, [&](EventId write) {
             return is_write(graph[write]) && graph[write].location == graph[read].location;
           });
  });
}

bool reads_only_old_values(std::uint32_t first) {
  const Graph& graph = *engine().graph;
  return std::ranges::all_of(events_since(running(), first), [&](EventId id) {
    const Event& read = graph[id];
    const auto is_old = [&](EventId write) {
      return graph[write].thread == read.thread || engine().thread(graph[write].thread).loops.works_long();
    };
    return !is_read(read) || read.clock ||
           ((is_quiet(graph, read) || (read.source != none && is_old(read.source))) &&
            std::ranges::all_of(writes_after(graph, read), is_old));
  });
}

}  // namespace shmcheck::sim
