#include "shmcheck/sim/run/waiting/cuts.hpp"

#include <algorithm>

#include "shmcheck/sim/run/core/lag.hpp"
#include "shmcheck/sim/run/core/wake_conditions.hpp"

namespace shmcheck::sim {
namespace {

constexpr std::uint32_t bit_of(Cut cut) { return 1U << static_cast<unsigned>(cut); }

/// Whether a skipped turn could have read a write that the real `turns` before it did not.
bool has_rival_write(const Graph& graph, model::Events turns) {
  const Event& plan = graph[turns.back()];
  return std::ranges::any_of(turns, [&](EventId id) {
    const Event& read = graph[id];
    return is_read(read) &&
           std::ranges::any_of(graph.writes_to(read.location).subspan(graph.position_of(read)),
                               [&](EventId write) {
                                 return graph[write].thread != read.thread &&
                                        !keeps_value(graph, graph[write]) && !graph.depends_on(write, plan);
                               });
  });
}

bool is_seen_late(const Graph& graph, model::Events turn) {
  const Event& last = graph[turn.back()];
  const model::Events later = graph.events_of(last.thread).subspan(last.index + 1);
  return !later.empty() && !is_removable(graph, turn, [&](EventId id) {
    return is_dropped(id) || !graph.depends_on(id, graph[later.front()]);
  });
}

bool is_long(const Engine& state, const WatchedWait& wait) {
  const Graph& graph = *state.graph;
  const model::Events events = graph.events_of(wait.thread);
  const bool has_ended = wait.first + 1 < state.thread(wait.thread).executed &&
                         (graph[events[wait.first]].kind != EventKind::Expiry ||
                          graph[events[wait.first]].value != static_cast<Value>(Wake::Killed));
  std::uint64_t end_ns = has_ended ? state.notes[events[wait.first + 1]].slept_ns : 0;
  for (ThreadId id = 0; !has_ended && id < state.thread_bound; ++id)
    end_ns = std::max(end_ns, state.thread(id).slept_ns);
  return end_ns > state.notes[events[wait.first - 1]].slept_ns + longest_lag_ns;
}

}  // namespace

void note_cut(Cut cut) {
  if (engine().is_search) engine().cuts |= bit_of(cut);
}

void note_loop_length(std::uint32_t turns) { engine().longest_loop = std::max(engine().longest_loop, turns); }

void note_turn_to_watch(std::uint32_t first) {
  engine().watched_turns.push_back({running().id, first, running().executed, false});
}

void note_skip_to_watch(std::uint32_t first) {
  if (engine().is_search) engine().watched_turns.push_back({running().id, first, running().executed, true});
}

void note_wait_to_watch() {
  Thread& self = running();
  if (engine().is_search && !self.loops.is_skipping())
    engine().watched_condition_waits.push_back({self.id, self.executed, self.loops.history().context()});
}

void judge_watched_turns() {
  const Engine& state = engine();
  for (const WatchedTurn& turn : state.watched_turns) {
    const Cut cut = turn.is_skip ? Cut::Turns : Cut::SeenLate;
    const model::Events events = state.graph->events_of(turn.thread).first(turn.end).subspan(turn.first);
    if ((state.cuts & bit_of(cut)) == 0 &&
        (turn.is_skip ? has_rival_write : is_seen_late)(*state.graph, events))
      note_cut(cut);
  }
  if (!state.has_slept || (state.outcome != Outcome::Complete && state.outcome != Outcome::Finding)) return;
  for (const WatchedWait& wait : state.watched_condition_waits) {
    if (is_long(state, wait)) engine().condition_waits[wait.context] |= Cuts::Long;
  }
}

void Cuts::add(const Cuts& other) {
  noted.insert(other.noted.begin(), other.noted.end());
  longest_loop = std::max(longest_loop, other.longest_loop);
  for (const auto& [context, facts] : other.condition_waits) condition_waits[context] |= facts;
}

std::set<std::string> Cuts::reasons() const {
  std::set<std::string> all = noted;
  if (std::ranges::any_of(condition_waits, [](const auto& wait) { return wait.second == Long; }))
    all.insert("a wait was woken spuriously only in its first second");
  return all;
}

Cuts take_cuts() {
  Engine& state = engine();
  const std::uint32_t made = std::exchange(state.cuts, 0);
  const std::uint32_t longest = std::exchange(state.longest_loop, 0);
  Cuts cuts{.condition_waits = std::exchange(state.condition_waits, {})};
  if ((made & (bit_of(Cut::Turns) | bit_of(Cut::Endless))) != 0) {
    cuts.noted.insert(fmt::format("a loop was cut after {} turns", state.plan.turn_bound));
    cuts.longest_loop = (made & bit_of(Cut::Endless)) != 0 ? none : std::max(longest, 1U);
  }
  if ((made & bit_of(Cut::Silent)) != 0)
    cuts.noted.insert("a loop without calls was taken to be endless after --silence-ms");
  if ((made & bit_of(Cut::SeenLate)) != 0)
    cuts.noted.insert(
        "a peer can see a failed turn of a loop long after it, and only one such turn was kept");
  if ((made & bit_of(Cut::Livelock)) != 0)
    cuts.noted.insert("threads can make each other retry, perhaps for ever");
  if ((made & bit_of(Cut::Exit)) != 0)
    cuts.noted.insert("a thread was stopped soon after its process began to exit");
  if ((made & bit_of(Cut::Race)) != 0)
    cuts.noted.insert("a call that reads or writes a file races, and not all that it could see was explored");
  if ((made & bit_of(Cut::Parts)) != 0)
    cuts.noted.insert(
        "a write was kept behind an access to another part of its word, which ARM lets it overtake");
  if ((made & bit_of(Cut::Copy)) != 0)
    cuts.noted.insert("a handler or a forked child could see a copy half done, which was not explored");
  if ((made & bit_of(Cut::Timings)) != 0)
    cuts.noted.insert("marked operations had too many timings to try them all");
  if ((made & bit_of(Cut::Tasks)) != 0)
    cuts.noted.insert("so many OpenMP tasks were pending that some were run at once");
  return cuts;
}

}  // namespace shmcheck::sim
