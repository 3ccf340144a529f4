// `shmcheck check`: runs the search with progress and Ctrl-C, then saves and prints its outcome.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "shmcheck/model/records/coverage.hpp"
#include "shmcheck/model/records/verdict.hpp"
#include "shmcheck/sim/cli/check_setup.hpp"
#include "shmcheck/sim/cli/commands.hpp"
#include "shmcheck/sim/cli/files.hpp"
#include "shmcheck/sim/cli/programs.hpp"
#include "shmcheck/sim/cli/results.hpp"
#include "shmcheck/sim/cli/shards.hpp"
#include "shmcheck/sim/cli/start_command.hpp"
#include "shmcheck/sim/cli/trace_files.hpp"
#include "shmcheck/traces/coverage_file.hpp"
#include "shmcheck/traces/dwarf_symbols.hpp"
#include "shmcheck/traces/groups.hpp"
#include "shmcheck/traces/picture.hpp"
#include "shmcheck/traces/summary_text.hpp"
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
  const model::Coverage coverage = lines_to_cover(job, symbols);
  model::Report report = sim::check(job, options, symbols);
  if (report.coverage) add_coverage(*report.coverage, coverage);
  if (on_terminal) fmt::print(stderr, "{}", clear_line);
  return report;
}

/// The result paths, made distinct for each shard where shards would otherwise overwrite each other.
ResultPaths result_paths(const CheckRequest& request) {
  ResultPaths paths = request.results;
  const std::optional<model::Shard>& shard = request.options.shard;
  if (request.is_launched) {
    for (std::string* path : {&paths.report, &paths.junit, &paths.trace, &paths.coverage})
      *path = path_of_shard(*path, *shard);
  }
  // A shard always writes a report, because `shmcheck merge` needs it.
  if (shard && paths.report.empty()) {
    output_folder("");
    paths.report = default_path(request.programs.front(), fmt::format(".report.{}.json", shard->index));
  }
  return paths;
}

/// No earlier result may pass for this check's, however this one ends.
TraceFiles replace_earlier_results(const CheckRequest& request, const ResultPaths& paths) {
  std::vector<std::string> files = request.suppression_paths;
  for (const Program& program : request.programs) files.push_back(program.command.program);
  prepare_outputs(paths, files);
  for (const std::string& path : {paths.report, paths.junit, paths.coverage}) {
    if (!path.empty()) files.push_back(path);
  }
  TraceFiles trace_files(request, paths.trace, files);
  trace_files.discard_earlier();
  return trace_files;
}

/// A full disk or a missing Graphviz must not cost the user the verdict, so errors are only printed.
void save(model::Report& report, TraceFiles& files, std::size_t earlier, const CheckRequest& request) {
  const model::Trace& trace = *report.trace;
  model::FindingSummary& saved = report.findings.front();
  try {
    const std::string path = files.path_for(earlier);
    traces::write_trace(trace, path);
    saved.trace = path;
    if (!request.draws || is_device(path)) return;
    traces::render(trace, picture_path(path));
    saved.picture = picture_path(path);
  } catch (const std::runtime_error& error) {
    complain(error.what());
  }
}

}  // namespace

int execute(const CheckRequest& request) {
  const ResultPaths paths = result_paths(request);
  TraceFiles trace_files = replace_earlier_results(request, paths);
  model::Job job = prepare_job(request);
  // Read the build ids before the search, during which the program may be rebuilt.
  const auto settings =
      request.options.shard ? shard_settings(job, request.options) : decltype(model::Summary::settings)();

  sim::CheckOptions options = request.options;
  options.needs_proof = request.required == model::Verdict::Verified;
  sim::set_worker_limits(limits_of(request));
  const auto search_in = [&](const model::Job& each) { return search(each, options); };
  int own_status = 0;
  const std::string name = name_of(job);
  OpenedLibraries libraries(job);
  model::Report report;
  do report = job.is_in_build ? search_and_show(job, search_in, own_status) : search_in(job);
  while (libraries.add_missing(report));
  model::Summary summary = static_cast<const model::Summary&>(report);
  summary.settings = settings;
  if (request.required) require_verdict(summary, *request.required);
  summary.findings.clear();
  traces::Explanations explanations;
  if (report.trace) {
    std::vector<model::Report*> reports{&report};
    for (model::Report& later : report.further) reports.push_back(&later);
    for (model::Report* found : reports) {
      save(*found, trace_files, summary.findings.size(), request);
      summary.findings.push_back(found->findings.front());
      explanations[traces::finding_line(summary.findings.back())] = traces::report_text(*found);
    }
    for (const std::vector<const model::Report*>& group :
         traces::grouped_by_cause({reports.begin(), reports.end()})) {
      fmt::print("{}{}{}", explanations[traces::finding_line(group.front()->findings.front())],
                 traces::further_races_text(std::span(group).subspan(1)),
                 request.options.keep_going ? "\n" : "");
    }
    rank_findings(summary);
  }
  if (!report.trace || request.options.keep_going) fmt::print("{}", traces::summary_text(summary));
  if (summary.shard) fmt::print("report:  {}\n", traces::printable(paths.report));
  if (summary.coverage) fmt::print("{}", traces::coverage_line(*summary.coverage));
  const int exit_code = deliver(summary, name, explanations, paths);
  return exit_code != 0 ? exit_code : own_status;
}

}  // namespace shmcheck::cli
