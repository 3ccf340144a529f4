#include "shmcheck/sim/run/waiting/missed_writes.hpp"

#include <algorithm>

#include "shmcheck/sim/run/core/scheduler.hpp"

namespace shmcheck::sim {
namespace {

/// A read that was already stale when it was added is not maximal, so no revisit changes or drops it.
bool is_stale_for_good(const Graph& graph, EventId read) {
  return std::ranges::any_of(graph.writes_to(graph[read].location).subspan(graph.position_of(graph[read])),
                             [&](EventId write) { return write < read; });
}

}  // namespace

EventId judge_failed_turn(std::uint32_t first_watched) {
  Engine& state = engine();
  const Thread& self = running();
  if (!state.is_search || state.confirming_from != none || recorded_next(self) != none) return none;
  const Graph& graph = *state.graph;
  const auto turn = graph.events_of(self.id).subspan(first_watched);
  if (turn.empty() || turn.front() < graph.frozen_bound()) return none;
  const auto last_read =
      std::find_if(turn.rbegin(), turn.rend(), [&](EventId id) { return is_read(graph[id]); });
  if (last_read == turn.rend()) return none;
  // No revisit drops a spurious choice, which is not maximal, or anything before it in its thread.
  const bool is_final =
      std::any_of(turn.rbegin(), last_read, [&](EventId id) { return is_spurious(graph[id]); }) ||
      is_stale_for_good(graph, *last_read);
  state.has_stale_wait |= is_final;
  if (!may_skip_accesses_after(self, graph[*last_read])) return none;
  if (is_final && state.optimisations.stale_waits) end_execution(Outcome::Blocked);
  // Two turns that write always miss each other's writes, and that can be a real hang.
  const bool writes = std::ranges::any_of(turn, [&](EventId id) { return is_write(graph[id]); });
  return writes || !state.optimisations.missed_writes ? none : *last_read;
}

void note_if_missed(EventId write) {
  Engine& state = engine();
  const Graph& graph = *state.graph;
  for (ThreadId id = 0; id < state.thread_bound; ++id) {
    const Thread& thread = state.thread(id);
    if (thread.status != Status::Waiting || thread.wait.last_read == none) continue;
    const Event& read = graph[thread.wait.last_read];
    // Ignore a write at a later time: one too late to revisit the read may follow, and wake the thread.
    if (read.location == graph[write].location && graph.position_of(read) < graph[write].position &&
        recorded_next(thread) == none && graph.may_revisit(thread.wait.last_read, write) &&
        graph[write].slept_ms <= read.slept_ms) {
      state.missed_write = write;
      return;
    }
  }
}

}  // namespace shmcheck::sim
