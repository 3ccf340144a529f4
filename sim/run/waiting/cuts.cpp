#include "shmcheck/sim/run/waiting/cuts.hpp"

#include <algorithm>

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

/// Spurious wake-ups are explored only in a wait's first second. Whether this wait could have lasted longer.
bool could_come_later(const Graph& graph, const Event& exit) {
  bool goes_on = false;
  for (EventId id = 0; id < graph.size(); ++id) {
    const Event& event = graph[id];
    if (event.thread == exit.thread) continue;
    const bool is_late = is_long_before(exit, event);
    if (!is_late && is_read(event) && event.location == exit.location &&
        graph.position_of(event) >= exit.position)
      return false;
    goes_on |= is_late;
  }
  return goes_on;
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

void judge_watched_turns() {
  const Engine& state = engine();
  for (const WatchedTurn& turn : state.watched_turns) {
    const Cut cut = turn.is_skip ? Cut::Turns : Cut::SeenLate;
    const model::Events events = state.graph->events_of(turn.thread).first(turn.end).subspan(turn.first);
    if ((state.cuts & bit_of(cut)) == 0 &&
        (turn.is_skip ? has_rival_write : is_seen_late)(*state.graph, events))
      note_cut(cut);
  }
  for (ThreadId id = 0; state.has_slept && state.outcome == Outcome::Complete && id < state.thread_bound;
       ++id) {
    const EventId exit = state.thread(id).loops.spurious_exit();
    if (exit != none && could_come_later(*state.graph, (*state.graph)[exit])) note_cut(Cut::LateWakeUp);
  }
}

Cuts take_cuts() {
  Engine& state = engine();
  const std::uint32_t made = std::exchange(state.cuts, 0);
  const std::uint32_t longest = std::exchange(state.longest_loop, 0);
  Cuts cuts;
  if ((made & (bit_of(Cut::Turns) | bit_of(Cut::Endless))) != 0) {
    cuts.reasons.insert(fmt::format("a loop was cut after {} turns", state.plan.turn_bound));
    cuts.longest_loop = (made & bit_of(Cut::Endless)) != 0 ? none : std::max(longest, 1U);
  }
  if ((made & bit_of(Cut::SeenLate)) != 0)
    cuts.reasons.insert(
        "a peer can see a failed turn of a loop long after it, and only one such turn was kept");
  if ((made & bit_of(Cut::Livelock)) != 0)
    cuts.reasons.insert("threads can make each other retry, perhaps for ever");
  if ((made & bit_of(Cut::LateWakeUp)) != 0)
    cuts.reasons.insert("a wait was woken spuriously only in its first second");
  if ((made & bit_of(Cut::Exit)) != 0)
    cuts.reasons.insert("a thread was stopped soon after its process began to exit");
  return cuts;
}

}  // namespace shmcheck::sim
