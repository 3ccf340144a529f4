// `shmcheck check`: runs the search with progress and Ctrl-C, then saves and prints its outcome.
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "shmcheck/sim/cli/commands.hpp"
#include "shmcheck/sim/cli/files.hpp"
#include "shmcheck/traces/dwarf_symbols.hpp"
#include "shmcheck/traces/picture.hpp"
#include "shmcheck/traces/text.hpp"
#include "shmcheck/traces/trace_file.hpp"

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

/// A full disk or a missing Graphviz must not cost the user the verdict, so errors are only printed.
traces::SavedFiles save(const model::Trace& trace, std::string path) {
  traces::SavedFiles saved;
  try {
    if (path.empty()) path = default_trace_path(trace.job.commands.front().program);
    traces::write_trace(trace, path);
    saved.trace = path;
    traces::render(trace, picture_path(path));
    saved.picture = picture_path(path);
  } catch (const std::runtime_error& error) {
    complain(error.what());
  }
  return saved;
}

/// Better now than after an hour's search.
void check_outputs(const CheckRequest& request) {
  for (const std::string& path : {request.report_path, request.trace_path}) {
    if (path.empty()) continue;
    require_writable(path);
    for (const Program& program : request.programs) require_distinct(path, program.command.program);
  }
  if (!request.report_path.empty() && !request.trace_path.empty()) {
    require_distinct(request.report_path, request.trace_path);
  }
}

}  // namespace

int execute(const CheckRequest& request) {
  check_outputs(request);
  model::Job job = request.job;
  job.commands = prepare_commands(request.programs, World::Simulated);
  if (job.nodes > model::rank_count(job)) {
    throw std::runtime_error(fmt::format("--nodes {} is more than the job's number of ranks, {}", job.nodes,
                                         model::rank_count(job)));
  }

  const model::Report report = search(job, request.options);
  const traces::SavedFiles saved =
      report.trace ? save(*report.trace, request.trace_path) : traces::SavedFiles{};
  fmt::print("{}", traces::report_text(report, saved));
  if (!request.report_path.empty()) traces::write_report(report, saved, request.report_path);
  return exit_code(report);
}

}  // namespace shmcheck::cli
