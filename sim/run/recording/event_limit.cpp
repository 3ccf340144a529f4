#include "shmcheck/sim/run/recording/event_limit.hpp"

#include <fmt/core.h>

#include <set>
#include <string>

#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"

namespace shmcheck::sim {
namespace {

std::string line_sentence(const Thread& thread) {
  const auto& stops = engine().long_run.stops;
  const auto hottest = std::ranges::max_element(stops, {}, [](const auto& stop) { return stop.second; });
  if (engine().is_long && hottest != stops.end() && !hottest->first.empty())
    return fmt::format("An execution was cut short. Its hottest loop is at {}.", hottest->first);
  const std::string location = location_of(engine().symbols->site(stopped_thread(thread)));
  return location.empty() ? "" : fmt::format("An execution was cut short at {}.", location);
}

void name_line(const Thread& thread) {
  constexpr std::size_t most_lines = 3;
  // `assume` keeps only a view.
  static std::set<std::string> sentences;
  const std::string sentence = line_sentence(thread);
  const auto named = std::ranges::count_if(
      sentences, [](const std::string& other) { return engine().assumptions.contains(other); });
  if (!sentence.empty() && static_cast<std::size_t>(named) < most_lines)
    assume(*sentences.insert(sentence).first);
}

}  // namespace

std::uint32_t events_left() {
  const Engine& state = engine();
  const std::uint32_t made = state.is_long ? state.events_run : state.graph->size();
  const std::uint32_t limit =
      std::min(state.plan.event_limit, state.is_long ? none : state.job.limits.events);
  return limit - std::min(made, limit);
}

void note_long_decision() {
  ++engine().progress;
  if (engine().fibers.is_inside() && engine().is_overdue()) cut_short(Outcome::Abandoned, running());
}

void cut_short(Outcome outcome, const Thread& thread) {
  const Engine& state = engine();
  const bool is_run_again = outcome == Outcome::TooLong && !state.is_long && state.plan.event_limit != none;
  if (state.symbols != nullptr && !is_run_again) name_line(thread);
  end_execution(outcome);
}

}  // namespace shmcheck::sim
