// Keeps threads within a second of each other in virtual time, and finds which timed wait expires next.
#include "shmcheck/sim/run/core/lag.hpp"

#include <algorithm>

#include "shmcheck/sim/run/core/wake_conditions.hpp"

namespace shmcheck::sim {
namespace {

/// Whether the thread waits in a loop whose turns matter as time passes: they sleep, or peers may see them.
bool must_keep_up(const Thread& thread) {
  const Wait& wait = thread.wait;
  return thread.status == Status::Waiting &&
         (wait.sleeps || (wait.after == Wait::Restoring && !wait.is_spurious));
}

/// A stalled thread holds time back only so long: if it spins on a plain word, the writer has to wake up.
bool is_computing(const Thread& thread) {
  return thread.status == Status::Stalled && thread.plain_accesses < 1U << 24;
}

/// The times of the first write that the thread's failed turn has missed, and of the last write to its words.
struct WatchedWrites {
  std::uint64_t first_ns = never_ns;
  std::uint64_t last_ns = 0;
};

WatchedWrites watched_writes(const Thread& thread) {
  const Graph& graph = *engine().graph;
  WatchedWrites times;
  for (const EventId id : failed_turn(thread)) {
    if (!is_access(graph[id]) || graph[id].clock) continue;
    for (const EventId write : graph.writes_to(graph[id].location).subspan(graph.position_of(graph[id]))) {
      const std::uint64_t time_ns = graph[write].slept_ms * ns_per_ms;
      times.last_ns = std::max(times.last_ns, time_ns);
      if (graph[write].thread != thread.id && !keeps_value(graph, graph[write]) && !is_dropped(write))
        times.first_ns = std::min(times.first_ns, time_ns);
    }
  }
  return times;
}

}  // namespace

Horizon::Horizon(const Thread* without) {
  for (ThreadId id = 0; id < engine().thread_bound; ++id) {
    const Thread& thread = engine().thread(id);
    if (&thread == without) continue;
    if (is_awake(thread)) {
      awake_ns_ = std::min(awake_ns_, resume_ns(thread));
    } else if (thread.status == Status::Yielding || is_computing(thread)) {
      active_ns_ = std::min(active_ns_, thread.slept_ns);
    } else if (engine().is_search ? waits_in_vain(thread) : thread.status == Status::Discarded) {
      // Until a second after the write that the thread missed, a revisit can still drop that write.
      active_ns_ = std::min(active_ns_, resume_ns(thread));
    } else if (must_keep_up(thread)) {
      polling_ns_ = std::min(polling_ns_, thread.slept_ns);
    } else {
      deadline_ns_ = std::min(deadline_ns_, expiry_ns(thread));
    }
  }
  active_ns_ = std::min(active_ns_, awake_ns_);
}

// A search runs the earliest thread first, so it meets each moment when a wait is due. Revisits do the rest.
bool Horizon::holds(const Thread& thread) const {
  const std::uint64_t time_ns = resume_ns(thread);
  return time_ns > std::min(next_ns(), polling_ns_) + longest_lag_ns ||
         (engine().is_search && time_ns > awake_ns_ && !thread.loops.is_past_bound());
}

bool Horizon::is_due(const Thread& thread) const {
  return active_ns_ != never_ns && deadline_ns_ < active_ns_ && expiry_ns(thread) == deadline_ns_ &&
         deadline_ns_ <= polling_ns_ + longest_lag_ns;
}

bool Horizon::needs_turn_of(const Thread& thread) const {
  return must_keep_up(thread) && next_ns() != never_ns && next_ns() > thread.slept_ns + longest_lag_ns;
}

bool Horizon::has_moved_on() const {
  return engine().notes[engine().graph->size() - 1].slept_ns < active_ns_;
}

std::uint64_t expiry_ns(const Thread& thread) {
  const Wait& wait = thread.wait;
  if (!wait.deadline_ns || (thread.status != Status::Waiting && thread.status != Status::Parked))
    return never_ns;
  if (!wait.is_periodic) return *wait.deadline_ns;
  return has_unseen_write(thread, failed_turn(thread))
             ? std::max(*wait.deadline_ns, watched_writes(thread).last_ns)
             : never_ns;
}

std::uint64_t resume_ns(const Thread& thread) {
  if (thread.status == Status::Parked && thread.wait.cell->latest != none)
    return std::max(thread.slept_ns, engine().notes[thread.wait.cell->latest].slept_ns);
  if (thread.status != Status::Waiting) return thread.slept_ns;
  const WatchedWrites writes = watched_writes(thread);
  return std::max(thread.slept_ns, std::min(writes.first_ns, writes.last_ns));
}

std::uint64_t slept_since(std::uint32_t first) {
  return running().slept_ns - engine().notes[engine().graph->event_at(running().id, first)].slept_ns;
}

std::uint64_t turns_to_catch_up(std::uint64_t turn_ns) {
  return turn_ns == 0 || engine().confirming_from != none ? 0 : excess_lag_ns() / turn_ns;
}

std::uint64_t excess_lag_ns() {
  const Thread& self = running();
  const std::uint64_t others_ns = Horizon(&running()).next_ns();
  return others_ns == never_ns ? 0 : others_ns - std::min(others_ns, self.slept_ns + longest_lag_ns);
}

}  // namespace shmcheck::sim
