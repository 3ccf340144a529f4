// Writes the JSON report that users' scripts read.
#include "shmcheck/traces/report_file.hpp"

#include <nlohmann/json.hpp>

#include "shmcheck/model/records/spelling.hpp"
#include "shmcheck/traces/files.hpp"
#include "shmcheck/traces/order_patch.hpp"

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

Json changes_json(const model::OrderChanges& changes) {
  Json list = Json::array();
  for (const auto& [site, to] : changes) {
    Json change{{"location", location_of(site.line)},
                {"operation", site.operation},
                {"from", spelling(site.written.order)},
                {"to", spelling(to.order)}};
    if (site.operation == "compare_exchange")
      change["on_failure"] = {{"from", spelling(site.written.on_failure)}, {"to", spelling(to.on_failure)}};
    list.push_back(std::move(change));
  }
  return list;
}

}  // namespace

void write_report(const model::Summary& summary, const std::string& path,
                  const std::optional<model::OrderChanges>& changes) {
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
  if (summary.coverage) {
    json["coverage"] = Json::array();
    for (const auto& [line, state] : *summary.coverage) {
      json["coverage"].push_back({{"file", line.path},
                                  {"line", line.number},
                                  {"function", null_if_empty(state.function)},
                                  {"reached", state.reached},
                                  {"met", state.met}});
    }
  }
  if (changes) json["changes"] = changes_json(*changes);
  // Scripts expect plain strings here. The trace keeps the exact bytes.
  write_file(path, json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace shmcheck::traces
