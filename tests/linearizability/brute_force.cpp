#include "shmcheck/tests/linearizability/brute_force.hpp"

#include <algorithm>

namespace shmcheck::tests {

using namespace model::linear;

bool has_linearization(const History& history, const Specification& specification,
                       const std::function<bool(OperationId, OperationId)>& precedes) {
  std::vector<OperationId> order;
  for (std::uint32_t thread = 0; thread < history.size(); ++thread) {
    for (std::uint32_t index = 0; index < history[thread].size(); ++index) order.push_back({thread, index});
  }
  const auto operation_of = [&](OperationId id) -> const Operation& { return history[id.thread][id.index]; };
  // The operations that are left out are those at the end of a permutation.
  do {
    State state = specification.initial;
    auto next = order.begin();
    for (; next != order.end(); ++next) {
      if (std::any_of(next + 1, order.end(), [&](OperationId later) { return precedes(later, *next); }))
        break;
      const Number given = specification.apply(state, operation_of(*next));
      const Number seen = operation_of(*next).result.value_or(any_result);
      if (given == would_block || (given != seen && given != any_result && seen != any_result)) break;
    }
    if (std::none_of(next, order.end(), [&](OperationId id) { return operation_of(id).result.has_value(); }))
      return true;
    // No permutation that starts like this one fits.
    std::sort(next + 1, order.end(), std::greater());
  } while (std::ranges::next_permutation(order).found);
  return false;
}

bool has_linearization(const History& history, const Specification& specification, const Timing& timing) {
  std::vector<std::vector<std::size_t>> times(history.size());
  for (std::size_t time = 0; time < timing.size(); ++time) times[timing[time]].push_back(time);
  return has_linearization(history, specification, [&](OperationId one, OperationId other) {
    return history[one.thread][one.index].result &&
           times[one.thread][2 * one.index + 1] < times[other.thread][2 * other.index];
  });
}

}  // namespace shmcheck::tests
