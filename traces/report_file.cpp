// Writes the JSON report that users' scripts read.
#include "shmcheck/traces/report_file.hpp"

#include <nlohmann/json.hpp>

#include "shmcheck/model/records/spelling.hpp"
#include "shmcheck/traces/files.hpp"

namespace shmcheck::traces {
namespace {

using Json = nlohmann::ordered_json;

Json null_if_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json shard_json(const model::Summary& summary) {
  if (!summary.shard) return nullptr;
  return {{"index", summary.shard->index},
          {"count", summary.shard->count},
          {"exhausted", summary.shard->exhausted},
          {"partition", null_if_empty(summary.shard->partition)},
          {"settings", summary.settings}};
}

}  // namespace

void write_report(const model::Summary& summary, const std::string& path) {
  const model::FindingSummary first =
      summary.findings.empty() ? model::FindingSummary() : summary.findings.front();
  Json json{{"shmcheck", "report"},
            {"format", report_format},
            {"verdict", spelling(summary.verdict)},
            {"kind", summary.verdict == model::Verdict::Bug ? Json(spelling(first.kind)) : Json()},
            {"message", summary.findings.empty() ? Json() : Json(first.message)},
            {"locations", first.locations},
            {"executions", summary.executions},
            {"spurious", summary.spurious},
            {"blocked", summary.blocked},
            {"seconds", summary.seconds},
            {"assumptions", summary.assumptions},
            {"cuts", summary.cuts},
            {"unfinished", null_if_empty(summary.unfinished)},
            {"fault_sites", Json::array()},
            {"trace", null_if_empty(first.trace)},
            {"picture", null_if_empty(first.picture)},
            {"findings", Json::array()},
            {"marks", Json::array()},
            {"suppressions", Json::array()},
            {"shard", shard_json(summary)}};
  for (const model::FaultSite& site : summary.fault_sites) {
    json["fault_sites"].push_back({{"fault", spelling(site.fault)},
                                   {"operation", site.operation},
                                   {"location", null_if_empty(location_of(site.site))},
                                   {"reached", site.reached},
                                   {"fired", site.fired}});
  }
  for (const model::FindingSummary& finding : summary.findings) {
    json["findings"].push_back({{"kind", spelling(finding.kind)},
                                {"message", finding.message},
                                {"locations", finding.locations},
                                {"trace", null_if_empty(finding.trace)},
                                {"picture", null_if_empty(finding.picture)}});
  }
  for (const model::Mark& mark : summary.marks)
    json["marks"].push_back({{"name", mark.name}, {"required", mark.required}, {"reached", mark.reached}});
  for (const model::SuppressionUse& use : summary.suppressions)
    json["suppressions"].push_back({{"rule", use.rule}, {"used", use.used}});
  // Scripts expect plain strings here. The trace keeps the exact bytes.
  write_file(path, json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace shmcheck::traces
