#include "shmcheck/model/tidy_trace.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "shmcheck/model/event.hpp"

namespace shmcheck::model {
namespace {

bool repeats(const Step& step, const Step& earlier) {
  return step.kind == StepKind::Load && earlier.kind == StepKind::Load && step.site == earlier.site &&
         step.place == earlier.place && step.read == earlier.read && step.sources == earlier.sources &&
         step.missed == earlier.missed && step.order == earlier.order;
}

void merge_turns(Trace& trace) {
  std::vector<Step> kept;
  std::vector<std::uint32_t> new_index;
  std::vector<std::uint32_t> last_of_lane(trace.lanes.size(), none);
  for (Step& step : trace.steps) {
    for (Source& source : step.sources) source.step = new_index[source.step];
    if (step.missed) step.missed = new_index[*step.missed];
    std::uint32_t& last = last_of_lane[step.lane];
    if (last != none && repeats(step, kept[last])) {
      kept[last].turns += step.turns;
    } else {
      last = static_cast<std::uint32_t>(kept.size());
      kept.push_back(std::move(step));
    }
    new_index.push_back(last);
  }
  trace.steps = std::move(kept);
  if (!trace.finding) return;
  std::vector<std::uint32_t>& cited = trace.finding->steps;
  for (std::uint32_t& step : cited) step = new_index[step];
  cited.erase(std::unique(cited.begin(), cited.end()), cited.end());
}

void share_names(Trace& trace) {
  const auto key = [](const Place& place) { return std::tuple(place.object, place.offset, place.size); };
  std::map<decltype(key(Place())), std::string> names;
  for (const Step& step : trace.steps) {
    if (step.place && !step.place->name.empty()) names.try_emplace(key(*step.place), step.place->name);
  }
  for (Step& step : trace.steps) {
    // The same bytes of a stack hold one variable after another.
    if (step.place && step.place->name.empty() && !step.place->object.starts_with("stack")) {
      step.place->name = names[key(*step.place)];
    }
  }
}

}  // namespace

void tidy(Trace& trace) {
  merge_turns(trace);
  share_names(trace);
}

}  // namespace shmcheck::model
