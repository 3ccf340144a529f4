// A thread counts as waiting only if one of its steps shows that it has begun to.
#include "shmcheck/traces/thread_states.hpp"

#include <algorithm>

#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

using model::StepKind;
using State = ThreadState::Kind;

/// The last of the steps after `begun` that `next` reads from, if another lane makes one.
std::optional<StepIndex> awaited_source(const History& history, std::optional<StepIndex> begun,
                                        StepIndex next) {
  std::optional<StepIndex> awaited;
  for (const model::Source& source : history[next].sources) {
    if (source.step > begun && source.step < next && history[source.step].lane != history[next].lane)
      awaited = std::max(awaited, std::optional(source.step));
  }
  return awaited;
}

/// The step that ends the wait which `begun` has begun; `next` follows that in its lane.
std::optional<StepIndex> end_of_wait(const History& history, StepIndex begun, StepIndex next) {
  const model::Step& step = history[begun];
  const model::Step& later = history[next];
  if (step.site != later.site) return std::nullopt;
  // A call that waits is two steps, of which the first has no result.
  const bool is_open_call =
      step.kind == StepKind::Call && !step.detail.empty() && !contains(step.detail, "=");
  if (step.kind == StepKind::Call && later.operation == "time-out" && !contains(step.detail, "= 0"))
    return next;
  const bool polls = is_atomic(step) && step.turns > 1 && overlap(step, later);
  const bool goes_on = is_open_call && !is_mpi_call(step) &&
                       (step.detail == "(waits)" || later.detail.starts_with(step.detail + " ="));
  return (polls || goes_on) && later.operation == step.operation ? awaited_source(history, begun, next)
                                                                 : std::nullopt;
}

void add_first_states(const History& history, StepIndex first, std::vector<ThreadState>& states) {
  const auto spawn =
      history[first].operation == "start" ? awaited_source(history, std::nullopt, first) : std::nullopt;
  if (spawn) states.push_back({0, State::Unstarted, std::nullopt, spawn});
  states.push_back({spawn ? *spawn + 1 : 0, State::Runs, first});
}

void add_states_after(const History& history, StepIndex index, std::vector<ThreadState>& states) {
  const State before = states.back().kind;
  const model::Step& step = history[index];
  const std::optional<StepIndex> next = history.next(index);
  const auto add = [&](State kind, StepIndex own) { states.push_back({index + 1, kind, own}); };
  // What follows a death is the kernel's work, and what follows an endless wait is more of its turns.
  if (before == State::Killed || before == State::Exited) return;
  if (is_death(step)) return add(State::Killed, index);
  if (history.offends(index) && history.trace().finding->kind == model::BugKind::Hang)
    return add(State::WaitsForEver, index);
  if (before == State::WaitsForEver) return;
  if (step.kind == StepKind::Failure) return add(State::Failed, index);
  if (step.operation == "exit" && (!next || history[*next].operation == "reaped"))
    return add(State::Exited, index);
  if (!next) return states.push_back({index + 1});

  const std::optional<StepIndex> until = end_of_wait(history, index, *next);
  if (until) states.push_back({index + 1, State::Waits, index, until});
  if (until != next) states.push_back({until.value_or(index) + 1, State::Runs, next});
}

}  // namespace

std::vector<std::vector<ThreadState>> thread_states(const History& history) {
  std::vector<std::vector<ThreadState>> lanes(history.trace().lanes.size());
  for (StepIndex step = 0; step < history.size(); ++step) {
    std::vector<ThreadState>& states = lanes[history[step].lane];
    if (states.empty()) add_first_states(history, step, states);
    add_states_after(history, step, states);
  }
  for (std::vector<ThreadState>& states : lanes) {
    if (states.empty()) states.emplace_back();
  }
  return lanes;
}

}  // namespace shmcheck::traces
