#include "shmcheck/sim/run/events/event_limit.hpp"

#include <fmt/core.h>

#include <set>
#include <string>

#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"

namespace shmcheck::sim {
namespace {

void name_current_line() {
  constexpr std::size_t most_lines = 3;
  // `assume` keeps only a view.
  static std::set<std::string> sentences;
  model::Symbols* symbols = engine().symbols;
  if (symbols == nullptr) return;
  const std::string location = location_of(symbols->site(stopped_thread()));
  const auto named = std::ranges::count_if(
      sentences, [](const std::string& sentence) { return engine().assumptions.contains(sentence); });
  if (!location.empty() && static_cast<std::size_t>(named) < most_lines)
    assume(*sentences.insert(fmt::format("An execution was cut short at {}.", location)).first);
}

}  // namespace

void cut_short(Outcome outcome) {
  name_current_line();
  end_execution(outcome);
}

}  // namespace shmcheck::sim
