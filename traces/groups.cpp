#include "shmcheck/traces/groups.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "shmcheck/traces/summary_text.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

/// The narrower of a race's two accesses; null for any other finding.
const model::Place* racing_place(const model::Report& report) {
  const model::Trace& trace = *report.trace;
  const model::Place* narrowest = nullptr;
  if (trace.finding->kind != model::BugKind::DataRace) return nullptr;
  for (const std::uint32_t step : trace.finding->steps) {
    const std::optional<model::Place>& place = trace.steps[step].place;
    if (place && (narrowest == nullptr || place->size < narrowest->size)) narrowest = &*place;
  }
  return narrowest;
}

bool is_same_variable(const model::Place* one, const model::Place* other) {
  return one != nullptr && other != nullptr && one->object == other->object && one->offset == other->offset;
}

}  // namespace

std::vector<Reports> grouped_by_cause(const Reports& reports) {
  std::vector<Reports> groups;
  for (const model::Report* report : reports) {
    const auto group = std::ranges::find_if(groups, [&](const Reports& each) {
      return is_same_variable(racing_place(*each.front()), racing_place(*report));
    });
    (group != groups.end() ? *group : groups.emplace_back()).push_back(report);
  }
  return groups;
}

std::string further_races_text(std::span<const model::Report* const> others) {
  if (others.empty()) return "";
  std::string text = fmt::format("\n{} on the same variable:\n", counted(others.size(), "more race"));
  for (const model::Report* report : others) text += "  " + finding_line(report->findings.front()) + "\n";
  return text;
}

}  // namespace shmcheck::traces
