// Finds the site of an access, the suppression that covers it, and its refinement.
#include "shmcheck/sim/run/core/access_sites.hpp"

#include "shmcheck/model/records/suppression.hpp"
#include "shmcheck/sim/run/core/engine.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"

namespace shmcheck::sim {
namespace {

std::uint32_t first_race_suppression() {
  const Engine& state = engine();
  if (state.symbols == nullptr) return none;
  std::optional<model::Site> line;
  for (std::uint32_t index = 0; index < state.job.suppressions.size(); ++index) {
    const model::Suppression& rule = state.job.suppressions[index];
    if (rule.kind != model::BugKind::DataRace) continue;
    if (!line) line = state.symbols->site(stopped_thread());
    if (matches(rule, *line)) return index;
  }
  return none;
}

}  // namespace

// A stack's accesses are checked only once it is known to be shared, and must not be events before that.
AccessSite current_site(bool is_on_own_stack) {
  const auto site = static_cast<AccessSite>(combine(call_context(), is_on_own_stack ? 1 : 0));
  const auto [entry, is_new] = engine().sites.suppressions.try_emplace(site);
  if (is_new) entry->second = first_race_suppression();
  return site;
}

std::uint8_t word_size_of(AccessSite site) {
  const auto& sizes = engine().lessons.premises.refinements.word_sizes;
  const auto found = sizes.find(site);
  return found == sizes.end() ? 0 : found->second;
}

bool refine(AccessSite site, std::uint8_t word_size) {
  if (word_size <= word_size_of(site)) return false;
  engine().missed_premises().refinements.add({.word_sizes = {{site, word_size}}});
  engine().lacks_refinement = true;
  return true;
}

}  // namespace shmcheck::sim
