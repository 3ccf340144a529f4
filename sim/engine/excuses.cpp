#include "shmcheck/sim/engine/excuses.hpp"

#include "shmcheck/model/suppression.hpp"
#include "shmcheck/sim/engine/engine.hpp"
#include "shmcheck/sim/engine/recorder.hpp"

namespace shmcheck::sim {
namespace {

std::uint32_t first_race_suppression() {
  const Engine& state = engine();
  const model::Site site = state.symbols->site(stopped_thread());
  for (std::uint32_t index = 0; index < state.job.suppressions.size(); ++index) {
    const model::Suppression& rule = state.job.suppressions[index];
    if (rule.kind == model::BugKind::DataRace && matches(rule, site)) return index;
  }
  return model::none;
}

}  // namespace

void RaceExcuses::consider(model::WordAccess& access) {
  const auto [entry, is_new] = known.try_emplace(call_context());
  if (is_new) entry->second = first_race_suppression();
  if (entry->second == model::none) return;
  access.excused = true;
  access.note = entry->second;
}

}  // namespace shmcheck::sim
