// All the states that a program with loops can reach, and the steps between them.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "shmcheck/tests/oracle/loop_machine.hpp"

namespace shmcheck::oracle::loops {

/// States are numbered in the order in which they were found.
using StateId = std::uint32_t;

struct Edge {
  StateId to = 0;
  std::uint8_t thread = 0;
  Cause cause = Cause::Steady;

  /// Whether a thread takes it by itself.
  bool is_fair() const { return cause == Cause::Steady || cause == Cause::Transient; }
};

class StateGraph {
 public:
  StateGraph(const Program& program, Rules rules) : machine_(program, rules) { add(machine_.start()); }

  /// A state that is new has no edges until the next `explore`.
  StateId add(const State& state);
  /// False if there are more than `most_states`.
  bool explore(std::size_t most_states);

  StateId size() const { return static_cast<StateId>(states_.size()); }
  const State& operator[](StateId id) const { return states_[id]; }
  std::span<const Edge> edges(StateId id) const {
    return std::span(edges_).subspan(edge_starts_[id], edge_starts_[id + 1] - edge_starts_[id]);
  }

  /// The strongly connected components of the edges that `keep` accepts, among the states from `first` on:
  /// for each of those states, one that stands for its component.
  std::vector<StateId> components(const std::function<bool(StateId from, const Edge&)>& keep,
                                  StateId first = 0) const;

 private:
  /// Lets time pass in those states from `first` on which the threads, left to themselves, always come back
  /// to.
  void tick_where_at_rest(StateId first);
  StateId& slot_of(const State& state);

  Machine machine_;
  std::vector<State> states_;
  /// Open addressing. A slot holds 1 more than a state's number.
  std::vector<StateId> slots_ = std::vector<StateId>(256);
  std::vector<Edge> edges_;
  std::vector<std::size_t> edge_starts_{0};
  std::vector<bool> has_all_edges_;
};

}  // namespace shmcheck::oracle::loops
