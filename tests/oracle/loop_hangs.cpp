// A thread "gets on" when it takes a step that cannot be undone: one that leaves a strongly connected
// component.
#include "shmcheck/tests/oracle/loop_hangs.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace shmcheck::oracle::loops {
namespace {

/// A bit for each thread.
using Threads = std::uint8_t;

Threads only(int thread) { return static_cast<Threads>(1U << thread); }

/// Raises each state's bits to what `passed_back` makes of its successors' bits, until nothing changes.
template <class PassedBack>
void spread_backwards(const StateGraph& graph, std::vector<Threads>& bits, PassedBack passed_back) {
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (StateId id = graph.size(); id-- > 0;) {
      const Threads before = bits[id];
      for (const Edge& edge : graph.edges(id)) bits[id] |= passed_back(id, edge);
      has_changed = has_changed || bits[id] != before;
    }
  }
}

bool changes_shared_memory(const State& before, const State& after) {
  return !std::ranges::equal(before.words, after.words, {}, &History::latest, &History::latest) ||
         !std::ranges::equal(before.locks, after.locks, {}, &LockState::count, &LockState::count) ||
         before.data != after.data;
}

}  // namespace

std::vector<bool> doomed_states(const StateGraph& graph) {
  std::vector<Threads> can_end(graph.size());
  for (StateId id = 0; id < graph.size(); ++id) {
    const auto& threads = graph[id].threads;
    can_end[id] = std::ranges::none_of(threads, &ThreadState::is_live) ||
                  std::ranges::count(threads, Phase::Failed, &ThreadState::phase) > 0;
  }
  spread_backwards(graph, can_end,
                   [&](StateId, const Edge& edge) { return edge.is_fair() ? can_end[edge.to] : Threads(); });
  std::vector<bool> doomed(can_end.begin(), can_end.end());
  doomed.flip();
  return doomed;
}

std::vector<bool> livelocked_states(const StateGraph& graph) {
  const auto is_steady = [](StateId, const Edge& edge) { return edge.cause == Cause::Steady; };
  const std::vector<StateId> component = graph.components(is_steady);

  // Who gets on by running alone from a state, and who does from some state of a component.
  std::vector<Threads> able(graph.size());
  spread_backwards(graph, able, [&](StateId from, const Edge& edge) -> Threads {
    if (!is_steady(from, edge)) return 0;
    return component[from] != component[edge.to] ? only(edge.thread) : able[edge.to] & only(edge.thread);
  });
  std::vector<Threads> ever_able(graph.size());
  for (StateId id = 0; id < graph.size(); ++id) ever_able[component[id]] |= able[id];

  std::vector<bool> livelocked(graph.size());
  for (Threads rivals = 0; rivals < only(MaxThreads); ++rivals) {
    if (std::popcount(rivals) < 2) continue;
    const auto stays = [&](StateId from, const Edge& edge) {
      return is_steady(from, edge) && (able[from] & ~rivals) == 0 &&
             (rivals & ~ever_able[component[from]]) == 0;
    };
    const std::vector<StateId> cycle = graph.components(stays);
    std::vector<Threads> writers(graph.size());
    for (StateId id = 0; id < graph.size(); ++id) {
      for (const Edge& edge : graph.edges(id)) {
        if (cycle[id] == cycle[edge.to] && stays(id, edge) &&
            changes_shared_memory(graph[id], graph[edge.to]))
          writers[cycle[id]] |= only(edge.thread);
      }
    }
    for (StateId id = 0; id < graph.size(); ++id) {
      if ((rivals & ~writers[cycle[id]]) == 0) livelocked[id] = true;
    }
  }
  return livelocked;
}

}  // namespace shmcheck::oracle::loops
