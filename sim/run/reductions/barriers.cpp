// Barriers, after BAM (Kokologiannakis and Vafeiadis, NETYS 2021).
//
// A thread does nothing between its arrival and the last, so every later event depends on all arrivals or on
// none. The search keeps them in the order in which they are added, as long as no more threads could arrive
// than the barrier takes.
#include <map>

#include "shmcheck/sim/api/processes.hpp"
#include "shmcheck/sim/api/reductions.hpp"
#include "shmcheck/sim/run/core/events.hpp"
#include "shmcheck/sim/run/core/reductions.hpp"
#include "shmcheck/sim/run/reductions/results.hpp"
#include "shmcheck/sim/run/reductions/rounds.hpp"

namespace shmcheck::sim {
namespace {

struct BarrierRounds {
  Round* round = nullptr;
  /// The last arrival of the round before.
  EventId completion = none;
};

struct Barriers {
  std::pmr::map<const Cell*, BarrierRounds> by_state{arena()};
};

ExecutionLocal<Barriers> barriers;

bool tells_if_last(std::uint32_t result_of_last) {
  return !is_result_dead() && count_alike_results(0, result_of_last, UINT32_MAX, 2) != 2;
}

}  // namespace

Value update_on_arrival(Cell& state, Order order, Modification modification, const BarrierArrival& arrival) {
  const Subject subject = subject_of(Reduction::Barriers, arrival.barrier);
  Thread& self = running();
  // A killed waiter changes the state too.
  if (!may_reduce(subject) || arrival.parties < 2 || can_kill_processes() || self.loops.is_dry())
    return update(state, order, modification);
  self.loops.stop_skipping();
  engine().reductions.used.add(Reduction::Barriers);
  BarrierRounds& barrier = barriers.get().by_state[&state];
  const Graph& graph = *engine().graph;
  if (barrier.completion != none && !graph.depends_on(self.last_event, graph[barrier.completion]))
    refuse(subject);
  if (barrier.round == nullptr) barrier.round = &make<Round>(arrival.parties);
  Round& round = *barrier.round;

  engine().reductions.chooses_last |= is_marked(subject);
  const bool has_waited = is_marked(subject) && waits_to_be_last(round, true);
  if (!is_marked(subject) && tells_if_last(arrival.result_of_last)) mark(subject);
  const Value old = update_in_place(state, order, modification);
  if (barrier.round != &round || (round.lacks_only_one() && round.is_reserved && !has_waited))
    refuse(subject);
  if (round.lacks_only_one()) {
    barrier = {.completion = self.last_event};
  } else {
    count_arrival(round);
  }
  return old;
}

}  // namespace shmcheck::sim
