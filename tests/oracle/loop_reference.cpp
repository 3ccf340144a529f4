// Time decides which states are reached. Whether one of them hangs is decided without it.
#include "shmcheck/tests/oracle/loop_reference.hpp"

#include <algorithm>
#include <stdexcept>

#include "shmcheck/tests/oracle/loop_hangs.hpp"

namespace shmcheck::oracle::loops {
namespace {

char digit(int value) { return static_cast<char>('0' + std::min<int>(value, LargestReported)); }

Ending ending_of(const Program& program, const State& state) {
  Ending ending;
  for (int id = 0; id < std::ssize(program.threads); ++id) {
    const ThreadState& thread = state.threads[id];
    if (thread.phase == Phase::Ended)
      ending += {digit(id), static_cast<char>('a' + thread.notes), digit(thread.own), ' '};
  }
  if (program.as_processes || std::ranges::any_of(state.threads, &ThreadState::is_live)) return ending;
  ending += 'm';
  for (const History& word : state.words) ending += digit(word.latest());
  return ending += {digit(state.data), digit(state.polls), ' '};
}

std::optional<Outcomes> outcomes_under(const Program& program, Rules rules, std::size_t most_states) {
  Rules untimed_rules = rules;
  untimed_rules.timing = Timing::Free;
  if (rules.fault == Fault::Timeouts) untimed_rules.fault = Fault::None;
  StateGraph untimed(program, untimed_rules);
  std::vector<StateId> reached;
  if (rules.timing != Timing::Free) {
    StateGraph timed(program, rules);
    if (!timed.explore(most_states)) return std::nullopt;
    for (StateId id = 0; id < timed.size(); ++id)
      reached.push_back(untimed.add(Time::without_time(timed[id])));
  }
  if (!untimed.explore(most_states)) return std::nullopt;
  std::vector<bool> is_reached(untimed.size(), rules.timing == Timing::Free);
  for (const StateId id : reached) is_reached[id] = true;

  const std::vector<bool> doomed = doomed_states(untimed);
  const std::vector<bool> livelocked = livelocked_states(untimed);
  Outcomes outcomes;
  for (StateId id = 0; id < untimed.size(); ++id) {
    if (!is_reached[id]) continue;
    const State& state = untimed[id];
    const auto* failed = std::ranges::find(state.threads, Phase::Failed, &ThreadState::phase);
    if (failed != state.threads.end()) {
      outcomes.failures.insert({'@', digit(static_cast<int>(failed - state.threads.begin())),
                                static_cast<char>('a' + failed->at)});
    } else if (std::ranges::none_of(state.threads, &ThreadState::is_live)) {
      outcomes.complete.insert(ending_of(program, state));
    }
    if (doomed[id]) outcomes.hangs.insert(ending_of(program, state));
    if (livelocked[id]) outcomes.livelocks.insert(ending_of(program, state));
  }
  return outcomes;
}

}  // namespace

std::optional<Expected> expect(const Program& program, std::size_t most_states, Without without) {
  const bool is_weak = program.is_weak();
  const bool is_timed = program.is_timed() && without != Without::Time;
  if (is_weak && program.is_timed())
    throw std::logic_error("the oracle has no model of time under weak memory");
  const Rules common{.fault = program.fault, .has_spurious_events = without != Without::SpuriousEvents};

  Rules least = common;
  if (is_timed) least.timing = Timing::Certain;
  // TSO allows all that SC does, and no more than RC11.
  if (is_weak && program.model == Rc11) least.history_depth = deepest_history;
  Rules most = common;
  if (is_timed && program.fault != Fault::Timeouts) most.timing = Timing::Possible;
  if (is_weak) most.history_depth = deepest_history;

  const std::optional<Outcomes> must = outcomes_under(program, least, most_states);
  if (!must) return std::nullopt;
  const std::optional<Outcomes> may = least == most ? must : outcomes_under(program, most, most_states);
  if (!may) return std::nullopt;
  return Expected{*must, *may};
}

}  // namespace shmcheck::oracle::loops
