#include "shmcheck/sim/engine/cuts.hpp"

#include <algorithm>

#include "shmcheck/sim/engine/wake_conditions.hpp"

namespace shmcheck::sim {
namespace {

using model::EventId;

constexpr std::uint32_t bit_of(Cut cut) { return 1U << static_cast<unsigned>(cut); }

/// Whether a skipped turn could have read a write that the real `turns` before it did not.
bool has_rival_write(const model::Graph& graph, model::Events turns) {
  const model::Event& plan = graph[turns.back()];
  return std::ranges::any_of(turns, [&](EventId id) {
    const model::Event& read = graph[id];
    return is_read(read) &&
           std::ranges::any_of(graph.writes_to(read.location).subspan(graph.position_of(read)),
                               [&](EventId write) {
                                 return graph[write].thread != read.thread &&
                                        !keeps_value(graph, graph[write]) && !graph.depends_on(write, plan);
                               });
  });
}

}  // namespace

void note_cut(Cut cut) {
  if (engine().revisits_reads) engine().cuts |= bit_of(cut);
}

void note_loop_length(std::uint32_t turns) { engine().longest_loop = std::max(engine().longest_loop, turns); }

void note_turn_to_watch(std::uint32_t first) {
  engine().watched_turns.push_back({running().id, first, running().executed, false});
}

void note_skip_to_watch(std::uint32_t first) {
  if (engine().revisits_reads)
    engine().watched_turns.push_back({running().id, first, running().executed, true});
}

void judge_watched_turns() {
  const Engine& state = engine();
  for (const WatchedTurn& turn : state.watched_turns) {
    const Cut cut = turn.is_skip ? Cut::Turns : Cut::SeenTurn;
    const model::Events events = state.graph->events_of(turn.thread).first(turn.end).subspan(turn.first);
    if ((state.cuts & bit_of(cut)) == 0 && (turn.is_skip ? has_rival_write(*state.graph, events)
                                                         : !is_removable(*state.graph, events, is_dropped)))
      note_cut(cut);
  }
}

Cuts take_cuts() {
  Engine& state = engine();
  const std::uint32_t made = std::exchange(state.cuts, 0);
  const std::uint32_t longest = std::exchange(state.longest_loop, 0);
  Cuts cuts;
  if ((made & (bit_of(Cut::Turns) | bit_of(Cut::Endless))) != 0) {
    cuts.reasons.insert(fmt::format("a loop was cut after {} turns", state.turn_bound));
    cuts.longest_loop = (made & bit_of(Cut::Endless)) != 0 ? model::none : std::max(longest, 1U);
  }
  if ((made & bit_of(Cut::SeenTurn)) != 0)
    cuts.reasons.insert("a waiting loop writes what a peer sees, and only some of its turns were kept");
  if ((made & bit_of(Cut::Exit)) != 0)
    cuts.reasons.insert("a thread was stopped soon after its process began to exit");
  return cuts;
}

}  // namespace shmcheck::sim
