// Hands a run to the interface that users' tests have too.
#include "shmcheck/properties/run.hpp"

#include <sys/stat.h>

#include "shmcheck/impl/base/parse.hpp"

namespace shmcheck::properties {
namespace {

ScenarioResult simulate(const std::string& program, RunOptions run, const std::string& name) {
  const std::string folder = SHMCHECK_BINARY_DIR "/shmcheck-out/";
  mkdir(folder.c_str(), ACCESSPERMS);  // If it is still missing, the check says so.
  run.trace = folder + name + ".json";
  run.search = run.search.value_or(Search::Pct);
  run.executions = run.executions.value_or(20);
  run.jobs = 1;
  const CheckResult checked = check(program, run);
  ScenarioResult result{checked};
  if (!checked.findings.empty()) result.kind = checked.findings.front().kind;
  for (const model::Mark& mark : checked.marks) {
    if (mark.reached) result.reached.insert(mark.name);
  }
  return result;
}

ScenarioResult run_on_processes(const std::string& program, RunOptions options) {
  options.seconds = 60;
  ScenarioResult result{run(program, options)};
  constexpr std::string_view prefix = "reached: ";
  for (std::string_view rest = result.output; !rest.empty();) {
    const std::string_view line = take_field(rest, '\n');
    if (line.starts_with(prefix)) result.reached.emplace(line.substr(prefix.size()));
  }
  return result;
}

}  // namespace

ScenarioResult execute(const Scenario& scenario, World world, const RunOptions& run,
                       const std::string& name) {
  const std::string& program = scenario.program(world);
  return world == World::Simulated ? simulate(program, run, name) : run_on_processes(program, run);
}

}  // namespace shmcheck::properties
