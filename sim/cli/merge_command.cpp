// `shmcheck merge`: one verdict from the reports of shards.
#include <fmt/core.h>

#include "shmcheck/model/records/merge.hpp"
#include "shmcheck/model/records/verdict.hpp"
#include "shmcheck/sim/cli/commands.hpp"
#include "shmcheck/sim/cli/results.hpp"
#include "shmcheck/traces/coverage_file.hpp"
#include "shmcheck/traces/files.hpp"
#include "shmcheck/traces/summary_text.hpp"

namespace shmcheck::cli {

int execute(const MergeRequest& request) {
  prepare_outputs(request.results, request.report_paths);
  std::vector<model::ShardReport> reports;
  for (const std::string& path : request.report_paths) {
    reports.push_back({path, traces::parse_report(traces::read_file(path), path)});
    if (!request.results.coverage.empty() && !reports.back().summary.coverage)
      throw std::runtime_error(path + " has no coverage, so --coverage cannot be written");
  }
  model::Summary summary = model::merge(reports);
  if (request.required) require_verdict(summary, *request.required);
  fmt::print("{}", traces::summary_text(summary));
  if (summary.coverage) fmt::print("{}", traces::coverage_line(*summary.coverage));
  return deliver(summary, "merge", {}, request.results);
}

}  // namespace shmcheck::cli
