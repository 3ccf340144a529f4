// `shmcheck check`: runs the search with progress and Ctrl-C, then saves and prints its outcome.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "shmcheck/model/records/verdict.hpp"
#include "shmcheck/sim/cli/commands.hpp"
#include "shmcheck/sim/cli/files.hpp"
#include "shmcheck/sim/cli/programs.hpp"
#include "shmcheck/sim/cli/results.hpp"
#include "shmcheck/sim/cli/shards.hpp"
#include "shmcheck/traces/dwarf_symbols.hpp"
#include "shmcheck/traces/picture.hpp"
#include "shmcheck/traces/summary_text.hpp"
#include "shmcheck/traces/suppression_file.hpp"
#include "shmcheck/traces/text.hpp"
#include "shmcheck/traces/trace_file.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::cli {
namespace {

std::atomic<bool> stop_wanted = false;

/// The first signal asks the search to stop. A second one ends the command at once.
void stop_on(int signal) {
  struct sigaction action {};
  action.sa_handler = [](int) { stop_wanted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART | SA_ONSTACK);
  sigaction(signal, &action, nullptr);
}

constexpr const char* clear_line = "\r\033[K";

std::string rough_duration(double seconds) {
  constexpr double minute = 60;
  constexpr double hour = 60 * minute;
  constexpr double day = 24 * hour;
  if (seconds < 2 * minute) return fmt::format("{:.0f} s", seconds);
  if (seconds < 2 * hour) return fmt::format("{:.0f} min", seconds / minute);
  if (seconds < 2 * day) return fmt::format("{:.0f} h", seconds / hour);
  return fmt::format("{:.3g} days", seconds / day);
}

void show_progress(const sim::Progress& progress) {
  if (progress.seconds <= 0) return;
  fmt::print(stderr, "{}{} executions, {:.0f} a second{}", clear_line, progress.executions,
             static_cast<double>(progress.executions) / progress.seconds,
             progress.seconds_left ? ", about " + rough_duration(*progress.seconds_left) + " left" : "");
}

model::Report search(const model::Job& job, sim::CheckOptions options) {
  const bool on_terminal = isatty(STDERR_FILENO) != 0;
  if (on_terminal) options.on_progress = show_progress;
  options.stop = &stop_wanted;
  stop_on(SIGINT);
  stop_on(SIGTERM);
  traces::DwarfSymbols symbols;
  model::Report report = sim::check(job, options, symbols);
  if (on_terminal) fmt::print(stderr, "{}", clear_line);
  return report;
}

/// The result paths, made distinct for each shard where shards would otherwise overwrite each other.
ResultPaths result_paths(const CheckRequest& request) {
  ResultPaths paths = request.results;
  const std::optional<model::Shard>& shard = request.options.shard;
  if (request.is_launched) {
    for (std::string* path : {&paths.report, &paths.junit, &paths.trace})
      *path = path_of_shard(*path, *shard);
  }
  return paths;
}

/// A full disk or a missing Graphviz must not cost the user the verdict, so errors are only printed.
void save(model::Report& report, std::string path, std::size_t earlier, const CheckRequest& request) {
  const model::Trace& trace = *report.trace;
  model::FindingSummary& saved = report.findings.front();
  try {
    const std::optional<model::Shard>& shard = request.options.shard;
    if (path.empty())
      path = default_path(trace.job.commands.front().program,
                          shard ? fmt::format(".{}.json", shard->index) : ".json");
    if (earlier != 0) path = with_suffix(path, fmt::format(".finding-{}", earlier + 1));
    traces::write_trace(trace, path);
    saved.trace = path;
    if (!request.draws || is_device(path)) return;
    traces::render(trace, picture_path(path));
    saved.picture = picture_path(path);
  } catch (const std::runtime_error& error) {
    complain(error.what());
  }
}

model::Job prepare_job(const CheckRequest& request) {
  model::Job job = request.job;
  for (const std::string& path : request.suppression_paths) {
    for (const model::Suppression& rule : traces::read_suppressions(path)) {
      if (std::ranges::count(job.suppressions, rule) == 0) job.suppressions.push_back(rule);
    }
  }
  job.commands = prepare_commands(request.programs, World::Simulated);
  if (job.nodes > model::rank_count(job)) {
    throw std::runtime_error(fmt::format("--nodes {} is more than the job's number of ranks, {}", job.nodes,
                                         model::rank_count(job)));
  }
  return job;
}

}  // namespace

int execute(const CheckRequest& request) {
  ResultPaths paths = result_paths(request);
  std::vector<std::string> inputs = request.suppression_paths;
  for (const Program& program : request.programs) inputs.push_back(program.command.program);
  prepare_outputs(paths, inputs);
  const model::Job job = prepare_job(request);
  // A shard always writes a report, because `shmcheck merge` needs it.
  if (const std::optional<model::Shard>& shard = request.options.shard; shard && paths.report.empty()) {
    paths.report = default_path(job.commands.front().program, fmt::format(".report.{}.json", shard->index));
    prepare_outputs(paths, inputs);
  }
  // Read the build ids before the search, during which the program may be rebuilt.
  const auto settings =
      request.options.shard ? shard_settings(job, request.options) : decltype(model::Summary::settings)();

  sim::CheckOptions options = request.options;
  options.needs_proof = request.required == model::Verdict::Verified;
  model::Report report = search(job, options);
  model::Summary summary = static_cast<const model::Summary&>(report);
  summary.settings = settings;
  if (request.required) require_verdict(summary, *request.required);
  summary.findings.clear();
  traces::Explanations explanations;
  const auto add_finding = [&](model::Report& found) {
    save(found, paths.trace, summary.findings.size(), request);
    summary.findings.push_back(found.findings.front());
    const std::string text = traces::report_text(found);
    explanations[traces::finding_line(summary.findings.back())] = text;
    fmt::print("{}{}", text, request.options.keep_going ? "\n" : "");
  };
  if (report.trace) {
    add_finding(report);
    std::ranges::for_each(report.further, add_finding);
    rank_findings(summary);
  }
  if (!report.trace || request.options.keep_going) fmt::print("{}", traces::summary_text(summary));
  if (summary.shard) fmt::print("report:  {}\n", traces::printable(paths.report));
  return deliver(summary, name_of(job), explanations, paths);
}

}  // namespace shmcheck::cli
