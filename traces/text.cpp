// Puts the paragraphs of a text report together.
#include "shmcheck/traces/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "shmcheck/model/spelling.hpp"
#include "shmcheck/traces/step_table.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

constexpr std::size_t reported_output_lines = 10;
constexpr std::size_t reported_fault_sites = 10;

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

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.push_back(line);
  }
  return lines;
}

std::string output_text(const model::Trace& trace, std::size_t most_lines) {
  std::string text;
  for (const model::Lane& lane : trace.lanes) {
    const std::vector<std::string_view> lines = lines_of(lane.output);
    if (lines.empty()) continue;
    const std::size_t skipped = lines.size() - std::min(lines.size(), most_lines);
    text +=
        fmt::format("output of {}{}:\n", printable(lane.name),
                    skipped == 0 ? "" : fmt::format(" (the last {} of {} lines)", most_lines, lines.size()));
    for (std::size_t line = skipped; line < lines.size(); ++line)
      text += "  | " + printable(lines[line]) + "\n";
  }
  return text;
}

/// So that the command can be pasted into a shell.
std::string shell_word(const std::string& path) {
  const auto is_safe = [](unsigned char byte) {
    return byte >= 0x80 || std::isalnum(byte) != 0 ||
           std::string_view("_./+,:@=-").find(static_cast<char>(byte)) != std::string_view::npos;
  };
  std::string word = printable(path.starts_with('-') ? "./" + path : path);
  if (std::all_of(word.begin(), word.end(), is_safe)) return word;
  std::string quoted = "'";
  for (const char character : word)
    quoted += character == '\'' ? std::string("'\\''") : std::string(1, character);
  return quoted + "'";
}

std::string next_commands(const SavedFiles& saved) {
  std::string text;
  if (!saved.picture.empty()) text += "picture: " + printable(saved.picture) + "\n";
  if (!saved.trace.empty()) text += "replay:  shmcheck replay " + shell_word(saved.trace) + "\n";
  return text;
}

std::string fault_sites_text(const std::vector<model::FaultSite>& sites) {
  if (sites.empty()) return "";
  std::string unfired;
  std::size_t count = 0;
  for (const model::FaultSite& site : sites) {
    if (site.fired > 0 || ++count > reported_fault_sites) continue;
    unfired += fmt::format("    never fired: {} in {}{}\n", spelling(site.fault), printable(site.operation),
                           at_site(site.site));
  }
  if (count > reported_fault_sites) unfired += fmt::format("    and {} more\n", count - reported_fault_sites);
  return fmt::format("  faults: {} reached, {} fired\n{}", counted(sites.size(), "site"),
                     sites.size() - count, unfired);
}

std::string summary_text(const model::Report& report) {
  std::string text = fmt::format(
      "{}: {}{} in {:.2f} s\n", spelling(report.verdict), counted(report.executions, "execution"),
      report.blocked == 0 ? "" : fmt::format(" (and {} blocked)", report.blocked), report.seconds);
  if (!report.unfinished.empty()) text += "  unfinished: " + printable(report.unfinished) + "\n";
  for (const std::string& assumption : report.assumptions)
    text += "  assumes: " + printable(assumption) + "\n";
  return text + fault_sites_text(report.fault_sites);
}

}  // namespace

std::string report_text(const model::Report& report, const SavedFiles& saved) {
  if (!report.trace || !report.trace->finding) return summary_text(report);
  const History history(*report.trace);
  const Cause cause = explain(history);
  const bool is_bug = report.verdict == model::Verdict::Bug;
  return paragraphs(
      {cause_text(cause, is_bug ? fmt::format(", found in execution {}", report.executions) : ""),
       is_bug ? step_table(history, fold(history, cause)) : "",
       output_text(*report.trace, reported_output_lines), next_commands(saved)});
}

std::string execution_text(const model::Trace& trace) {
  const History history(trace);
  Outline everything;
  for (std::uint32_t lane = 0; lane < trace.lanes.size(); ++lane) everything.lanes.push_back(lane);
  for (StepIndex step = 0; step < history.size(); ++step) everything.rows.push_back({step});
  return paragraphs({step_table(history, everything),
                     output_text(trace, std::numeric_limits<std::size_t>::max()),
                     cause_text(explain(history), "")});
}

}  // namespace shmcheck::traces
