#include "shmcheck/model/linearizability/history.hpp"

namespace shmcheck::model::linear {

Automaton::Automaton(const History& history, const Specification& specification)
    : history_(history), specification_(specification) {
  number_of(specification.initial);
}

std::uint32_t Automaton::number_of(State state) {
  const auto [entry, is_new] = numbers_.try_emplace(std::move(state), states_.size());
  if (is_new) states_.push_back(&entry->first);
  return entry->second;
}

Automaton::Transition Automaton::after(std::uint32_t state, OperationId operation) {
  const auto [entry, is_new] = transitions_.try_emplace({state, operation});
  if (!is_new) return entry->second;
  const Operation& made = history_[operation.thread][operation.index];
  State next = *states_[state];
  const Number result = specification_.apply(next, made);
  const Number seen = made.result.value_or(any_result);
  const bool is_allowed =
      result != would_block && (result == seen || result == any_result || seen == any_result);
  return entry->second = {is_allowed ? number_of(std::move(next)) : state, result, is_allowed};
}

}  // namespace shmcheck::model::linear
