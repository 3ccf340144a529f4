// Updates that commute (Jonsson, Lång and Sagonas, FMCAD 2022): those whose result is dead, and additions
// whose result only tells a thread whether it is the last to arrive.
#include <algorithm>

#include "shmcheck/sim/api/reductions.hpp"
#include "shmcheck/sim/base/unset_pattern.hpp"
#include "shmcheck/sim/run/core/events.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/reductions/cells_apart.hpp"
#include "shmcheck/sim/run/reductions/results.hpp"

namespace shmcheck::sim {
namespace {

Value applied(UpdateFamily family, Value old, Value operand) {
  switch (family) {
    case UpdateFamily::Add: return old + operand;
    case UpdateFamily::And: return old & operand;
    case UpdateFamily::Or: return old | operand;
    case UpdateFamily::Xor: break;
  }
  return old ^ operand;
}

std::uint64_t mask_of(const Target& word) { return UINT64_MAX >> (64 - 8 * word.size); }

/// The thread's cell holds what it alone has done to the word, so that its loops are judged as they would be.
void run_update_apart(const Target& word, WordApart& apart, ApartKind kind, Order order, UpdateFamily family,
                      Value operand) {
  Cell& cell = own_cell(apart, kind);
  if (family == UpdateFamily::And && cell.latest == none) cell.initial = mask_of(word);
  const auto modified = [&](Value old) { return applied(family, old, operand) & mask_of(word); };
  // Without a place among the `seq_cst` events, the update only has more behaviours.
  const Value own = update_apart(cell, order == Order::SeqCst ? Order::AcquireRelease : order, false,
                                 [&](Value old) { return std::optional(modified(old)); });
  check_word_apart(word, apart, kind);
  const Value old = read_word(word);
  // Setting a bit again looks like a turn without effect, though it may have been cleared in between.
  if (modified(own) == own || looks_partly_unset(old)) refuse(subject_of(Reduction::Updates, word.address));
  note_computed_from(old, operand);
  write_word(word, modified(old));
}

/// Joins the round of arrivals at the word, or begins one. False if the thread's use of the result does not
/// fit it.
bool join_round(const Target& word, WordApart& apart, Value step) {
  const std::uint64_t mask = mask_of(word);
  const Value now = read_word(word);
  const bool is_under_way =
      apart.round != nullptr && now == ((apart.first_value + apart.round->arrived * apart.step) & mask);
  const Value first = is_under_way ? apart.first_value : now;
  const auto most = static_cast<std::uint32_t>(engine().threads.size());
  const std::uint32_t parties = 1 + count_alike_results(static_cast<std::uint64_t>(first),
                                                        static_cast<std::uint64_t>(step), mask, most);
  if (is_under_way) return step == apart.step && parties == apart.round->parties;
  // Two arrivals have only the two orders that matter.
  if (parties < 3 || parties > most) return false;
  apart.round = &make<Round>(parties);
  apart.first_value = first;
  apart.step = step;
  apart.arrivals = {};
  return true;
}

/// Reads the others' arrivals, in an order that does not depend on the order in which they ran.
void gather_arrivals(const WordApart& apart, std::uint32_t count, Order order) {
  const Graph& graph = *engine().graph;
  const auto place = [&](EventId id) { return std::pair(graph[id].thread, graph[id].index); };
  for (std::uint32_t index = 0; index < count; ++index) {
    run_ghost_read(acquires(order) ? Order::Acquire : Order::Relaxed, false, [&] {
      std::ranges::nth_element(apart.arrivals, apart.arrivals.begin() + index, {}, place);
      return apart.arrivals.begin()[index];
    });
  }
}

// All but the last thread get the round's first value, which they cannot tell from their own.
std::optional<Value> arrive(const Target& word, WordApart& apart, Order order, Value step) {
  Thread& self = running();
  const Graph& graph = *engine().graph;
  const Subject subject = subject_of(Reduction::Updates, word.address);
  self.loops.stop_skipping();
  wait_for_turn();
  const bool is_in_order =
      apart.completion == none || graph.happens_before(apart.completion, self.last_event);
  if (!is_in_order || !join_round(word, apart, step)) return refuse(subject), std::nullopt;
  Round& round = *apart.round;
  const Value first = apart.first_value;

  const bool has_waited = waits_to_be_last(round, false);
  wait_for_turn();
  const EventId recorded = recorded_next(self);
  const bool is_last = has_waited || (recorded == none ? round.lacks_only_one() : graph[recorded].ghost);
  if (apart.round != &round || (is_last && round.is_reserved && !has_waited))
    return refuse(subject), std::nullopt;
  if (is_last) gather_arrivals(apart, round.parties - 1, order);
  run_update_apart(word, apart, ApartKind::Arrival, order, UpdateFamily::Add, step);
  if (apart.round != &round || is_last != round.lacks_only_one()) refuse(subject);
  if (!is_last) {
    apart.arrivals.push_back(self.last_event);
    count_arrival(round);
    return first;
  }
  apart.round = nullptr;
  apart.completion = self.last_event;
  return first + (round.parties - 1) * step;
}

}  // namespace

std::optional<Value> update_in_any_order(const Target& word, Order order, UpdateFamily family,
                                         Value operand) {
  if (!may_reduce(Reduction::Updates) || word.size > sizeof(std::uint64_t)) return std::nullopt;
  const Subject subject = subject_of(Reduction::Updates, word.address);
  const bool is_refused =
      engine().missed && engine().missed->reduction_limits.refused_subjects.contains(subject);
  if (!may_reduce(subject) || is_refused || running().loops.is_dry()) return std::nullopt;
  const bool is_dead = is_result_dead();
  if (!is_dead && family != UpdateFamily::Add) return std::nullopt;
  WordApart& apart = word_apart(word, subject);
  if (!is_dead) return arrive(word, apart, order, operand & mask_of(word));
  run_update_apart(word, apart, static_cast<ApartKind>(family), order, family, operand);
  return 0;
}

}  // namespace shmcheck::sim
