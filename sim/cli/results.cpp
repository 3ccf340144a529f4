#include "shmcheck/sim/cli/results.hpp"

#include <unistd.h>

#include <algorithm>

#include "shmcheck/sim/cli/commands.hpp"
#include "shmcheck/sim/cli/files.hpp"
#include "shmcheck/traces/coverage_file.hpp"

namespace shmcheck::cli {

void prepare_outputs(const ResultPaths& paths, std::vector<std::string> inputs) {
  // First, so that a mistake in one path leaves no verdict at another.
  for (const std::string& path : {paths.report, paths.junit, paths.coverage}) {
    const auto is_this = [&](const std::string& input) { return is_same_file(path, input); };
    if (!path.empty() && access(path.c_str(), W_OK) == 0 && std::ranges::none_of(inputs, is_this))
      discard_content(path);
  }
  for (const std::string& path : {paths.trace, paths.report, paths.junit, paths.coverage}) {
    if (path.empty()) continue;
    require_writable(path);
    for (const std::string& input : inputs) require_distinct(path, input);
    inputs.push_back(path);
  }
}

int deliver(const model::Summary& summary, const std::string& name, const traces::Explanations& explanations,
            const ResultPaths& paths) {
  if (!paths.report.empty()) traces::write_report(summary, paths.report);
  if (!paths.junit.empty()) traces::write_junit(summary, name, explanations, paths.junit);
  if (summary.coverage && !paths.coverage.empty()) traces::write_lcov(*summary.coverage, paths.coverage);
  if (summary.verdict == model::Verdict::Bug) return exit_bug;
  if (summary.verdict == model::Verdict::Unsupported) return exit_usage;
  return summary.unfinished.empty() ? 0 : exit_unfinished;
}

std::string name_of(const model::Job& job) {
  std::string name;
  for (const model::Command& command : job.commands)
    name += (name.empty() ? "" : " : ") + command.program.substr(command.program.rfind('/') + 1);
  return name;
}

}  // namespace shmcheck::cli
