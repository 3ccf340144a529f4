// Puts the paragraphs of a text report together.
#include "shmcheck/traces/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include "shmcheck/model/records/suppression.hpp"
#include "shmcheck/traces/intervals.hpp"
#include "shmcheck/traces/step_table.hpp"
#include "shmcheck/traces/summary_text.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

constexpr std::size_t reported_output_lines = 10;
constexpr std::size_t reported_line_bytes = 200;

/// Joins those that are not empty with blank lines.
std::string paragraphs(std::initializer_list<std::string> parts) {
  std::string text;
  for (const std::string& part : parts) {
    if (!part.empty()) text += (text.empty() ? "" : "\n") + part;
  }
  return text;
}

std::string cause_text(const Cause& cause, const std::string& after_headline) {
  std::string text = cause.headline + after_headline + "\n";
  for (const std::string& sentence : cause.sentences) text += "  " + sentence + "\n";
  return text;
}

std::string chart_text(const History& history) {
  std::string text;
  for (const std::string& line : interval_chart(history)) text += "  " + line + "\n";
  return text;
}

std::string output_text(const model::Trace& trace, std::size_t most_lines, std::size_t most_line_bytes) {
  std::string text;
  for (const model::Lane& lane : trace.lanes) {
    const std::vector<std::string_view> lines = lines_of(lane.output);
    if (lines.empty()) continue;
    const std::size_t skipped = lines.size() - std::min(lines.size(), most_lines);
    text +=
        fmt::format("output of {}{}:\n", printable(lane.name),
                    skipped == 0 ? "" : fmt::format(" (the last {} of {} lines)", most_lines, lines.size()));
    for (const std::string_view line : std::span(lines).subspan(skipped)) {
      const std::size_t cut = line.size() - std::min(line.size(), most_line_bytes);
      text += (cut == 0 ? "  | " : "  | ...") + printable(line.substr(cut)) + "\n";
    }
  }
  return text;
}

std::string way_past_race(const model::Trace& trace) {
  if (trace.finding->kind != model::BugKind::DataRace) return "";
  return fmt::format(
      "if the race is intended, go on past it with --suppressions and a file that has this line:\n  {}\n"
      "or, if the code is for x86 alone, with --memory-model x86\n",
      printable(rule_text(suppression_for(trace))));
}

std::string next_commands(const model::FindingSummary& saved) {
  std::string text;
  if (!saved.picture.empty()) text += "picture: " + printable(saved.picture) + "\n";
  if (!saved.trace.empty()) text += "replay:  " + replay_command(saved.trace) + "\n";
  return text;
}

}  // namespace

std::string report_text(const model::Report& report) {
  if (report.findings.empty()) return summary_text(report);
  const History history(*report.trace);
  const Cause cause = explain(history);
  const bool is_bug = report.verdict == model::Verdict::Bug;
  return paragraphs(
      {cause_text(cause, is_bug ? fmt::format(", found in execution {}", report.executions) : ""),
       chart_text(history), is_bug ? step_table(history, fold(history, cause)) : "",
       // A test's own output is all that a build's log has of it.
       report.trace->job.is_in_build ? output_text(*report.trace, SIZE_MAX, SIZE_MAX)
                                     : output_text(*report.trace, reported_output_lines, reported_line_bytes),
       way_past_race(*report.trace), next_commands(report.findings.front())});
}

std::string execution_text(const model::Trace& trace) {
  const History history(trace);
  Outline everything;
  for (std::uint32_t lane = 0; lane < trace.lanes.size(); ++lane) everything.lanes.push_back(lane);
  for (StepIndex step = 0; step < history.size(); ++step) everything.rows.push_back({step});
  return paragraphs({step_table(history, everything), output_text(trace, SIZE_MAX, SIZE_MAX),
                     cause_text(explain(history), ""), chart_text(history)});
}

}  // namespace shmcheck::traces
