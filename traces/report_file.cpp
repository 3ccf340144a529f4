// Writes the JSON report that users' scripts read.
#include "shmcheck/traces/report_file.hpp"

#include <nlohmann/json.hpp>

#include "shmcheck/model/spelling.hpp"
#include "shmcheck/traces/files.hpp"

namespace shmcheck::traces {
namespace {

using Json = nlohmann::ordered_json;

constexpr int report_format = 1;

Json null_if_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string location(const model::Site& site) {
  return site.file.empty() ? "" : site.file + ":" + std::to_string(site.line);
}

}  // namespace

void write_report(const model::Report& report, const SavedFiles& saved, const std::string& path) {
  Json json{{"shmcheck", "report"},
            {"format", report_format},
            {"verdict", spelling(report.verdict)},
            {"kind", nullptr},
            {"message", nullptr},
            {"locations", Json::array()},
            {"executions", report.executions},
            {"blocked", report.blocked},
            {"seconds", report.seconds},
            {"assumptions", report.assumptions},
            {"unfinished", null_if_empty(report.unfinished)},
            {"fault_sites", Json::array()},
            {"trace", null_if_empty(saved.trace)},
            {"picture", null_if_empty(saved.picture)}};
  if (report.trace && report.trace->finding) {
    const model::Finding& finding = *report.trace->finding;
    if (report.verdict == model::Verdict::Bug) json["kind"] = spelling(finding.kind);
    json["message"] = finding.message;
    for (const std::uint32_t step : finding.steps) {
      const std::string where = location(report.trace->steps[step].site);
      if (!where.empty()) json["locations"].push_back(where);
    }
  }
  for (const model::FaultSite& site : report.fault_sites) {
    json["fault_sites"].push_back({{"fault", spelling(site.fault)},
                                   {"operation", site.operation},
                                   {"location", null_if_empty(location(site.site))},
                                   {"reached", site.reached},
                                   {"fired", site.fired}});
  }
  // Scripts expect plain strings here. The trace keeps the exact bytes.
  write_file(path, json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace shmcheck::traces
