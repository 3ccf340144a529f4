// A breadth-first search that keeps every state.
#include "shmcheck/tests/oracle/state_graph.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <string_view>

namespace shmcheck::oracle::loops {

StateId& StateGraph::slot_of(const State& state) {
  std::size_t index = std::hash<std::string_view>()({reinterpret_cast<const char*>(&state), sizeof state});
  for (;; ++index) {
    StateId& slot = slots_[index & (slots_.size() - 1)];
    if (slot == 0 || std::memcmp(&states_[slot - 1], &state, sizeof state) == 0) return slot;
  }
}

StateId StateGraph::add(const State& state) {
  if (2 * states_.size() >= slots_.size()) {
    slots_.assign(4 * slots_.size(), 0);
    for (StateId id = 0; id < size(); ++id) slot_of(states_[id]) = id + 1;
  }
  StateId& slot = slot_of(state);
  if (slot == 0) {
    states_.push_back(state);
    slot = size();
  }
  return slot - 1;
}

bool StateGraph::explore(std::size_t most_states) {
  Successors next;
  while (has_all_edges_.size() < size()) {
    const auto first = static_cast<StateId>(has_all_edges_.size());
    for (StateId id = first; id < size(); ++id) {
      if (size() > most_states) return false;
      machine_.expand(states_[id], next);
      for (const Step& step : next.steps) edges_.push_back({add(step.after), step.thread, step.cause});
      edge_starts_.push_back(edges_.size());
      has_all_edges_.push_back(next.are_all);
    }
    if (machine_.time().timing() == Timing::Certain) tick_where_at_rest(first);
  }
  return true;
}

// No fair edge leads from an earlier state to one of these, so no component has both.
void StateGraph::tick_where_at_rest(StateId first) {
  const StateId end = size();
  const std::vector<StateId> component =
      components([](StateId, const Edge& edge) { return edge.is_fair(); }, first);
  std::vector<bool> can_be_left(end);
  for (StateId id = first; id < end; ++id) {
    const auto leaves = [&](const Edge& edge) {
      return edge.is_fair() && (edge.to < first || component[edge.to] != component[id]);
    };
    const bool has_failed = std::ranges::count(states_[id].threads, Phase::Failed, &ThreadState::phase) > 0;
    if (has_failed || !has_all_edges_[id] || std::ranges::any_of(edges(id), leaves))
      can_be_left[component[id]] = true;
  }
  for (StateId id = first; id < end; ++id) {
    if (can_be_left[component[id]]) continue;
    if (const std::optional<State> later = machine_.time().tick_at_rest(states_[id])) add(*later);
  }
}

// Tarjan's algorithm, with a stack of its own.
std::vector<StateId> StateGraph::components(const std::function<bool(StateId, const Edge&)>& keep,
                                            StateId first) const {
  constexpr StateId unknown = std::numeric_limits<StateId>::max();
  struct Frame {
    StateId id;
    std::span<const Edge> rest;
    StateId lowest;
  };
  std::vector<StateId> component(size(), unknown);
  std::vector<StateId> visit_number(size(), unknown);
  std::vector<StateId> open;
  std::vector<Frame> path;
  StateId visits = 0;
  const auto enter = [&](StateId id) {
    visit_number[id] = visits++;
    open.push_back(id);
    path.push_back({id, edges(id), visit_number[id]});
  };
  for (StateId root = first; root < size(); ++root) {
    if (visit_number[root] == unknown) enter(root);
    while (!path.empty()) {
      Frame& frame = path.back();
      if (!frame.rest.empty()) {
        const Edge& edge = frame.rest.front();
        frame.rest = frame.rest.subspan(1);
        if (edge.to < first || component[edge.to] != unknown || !keep(frame.id, edge)) continue;
        if (visit_number[edge.to] == unknown) {
          enter(edge.to);
        } else {
          frame.lowest = std::min(frame.lowest, visit_number[edge.to]);
        }
        continue;
      }
      const Frame done = frame;
      path.pop_back();
      if (done.lowest < visit_number[done.id]) {
        path.back().lowest = std::min(path.back().lowest, done.lowest);
        continue;
      }
      for (; component[done.id] == unknown; open.pop_back()) component[open.back()] = done.id;
    }
  }
  return component;
}

}  // namespace shmcheck::oracle::loops
