// Matches the running thread's source line against the job's data-race suppressions.
#include "shmcheck/sim/run/core/race_suppressions.hpp"

#include "shmcheck/model/records/suppression.hpp"
#include "shmcheck/sim/run/core/engine.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"

namespace shmcheck::sim {
namespace {

std::uint32_t first_race_suppression() {
  const Engine& state = engine();
  const model::Site site = state.symbols->site(stopped_thread());
  for (std::uint32_t index = 0; index < state.job.suppressions.size(); ++index) {
    const model::Suppression& rule = state.job.suppressions[index];
    if (rule.kind == model::BugKind::DataRace && matches(rule, site)) return index;
  }
  return none;
}

}  // namespace

void RaceSuppressions::consider(model::WordAccess& access) {
  const auto [entry, is_new] = known.try_emplace(call_context());
  if (is_new) entry->second = first_race_suppression();
  if (entry->second == none) return;
  access.is_suppressed = true;
  access.note = entry->second;
}

}  // namespace shmcheck::sim
