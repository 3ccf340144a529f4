#include "shmcheck/model/records/report.hpp"

#include "shmcheck/model/records/verdict.hpp"

namespace shmcheck::model {

Report report_of(Summary summary, Trace trace) {
  if (trace.finding) {
    FindingSummary finding{trace.finding->kind, trace.finding->message};
    for (const std::uint32_t step : trace.finding->steps) {
      const Site& site = trace.steps[step].site;
      if (!site.file.empty()) finding.locations.push_back(location_of(site));
    }
    summary.findings.push_back(std::move(finding));
    rank_findings(summary);
  }
  return {std::move(summary), std::move(trace)};
}

}  // namespace shmcheck::model
