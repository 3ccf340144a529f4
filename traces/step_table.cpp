// Lays out the table of steps. A row has one cell, so a long cell can run on over later columns.
#include "shmcheck/traces/step_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

constexpr std::size_t most_columns = 5;
/// The last column starts at most this far from the first.
constexpr std::size_t spread_characters = 48;
constexpr std::size_t most_sources = 3;

std::string padded(const std::string& text, std::size_t width) {
  return text + std::string(width - std::min(width, length(text)), ' ');
}

std::string remarks(const History& history, StepIndex index) {
  const model::Step& step = history[index];
  std::vector<std::string> remarks;
  for (const model::Source& source : history.edges_to(index)) {
    if (history[source.step].lane == step.lane) continue;
    if (remarks.size() == most_sources) {
      remarks.emplace_back("...");
      break;
    }
    remarks.push_back(fmt::format("{} {}", source.synchronises ? "syncs with" : "from", source.step));
  }
  if (step.epoch) remarks.push_back("opens " + printable(step.epoch->name));
  if (const std::string epoch = epoch_of(history.trace(), step); step.in_epoch && !epoch.empty())
    remarks.push_back(fmt::format("in {} since {}", epoch, *step.in_epoch));
  if (step.missed) remarks.push_back(fmt::format("STALE: missed {}", *step.missed));
  std::string text = remarks.empty() ? "" : fmt::format("  [{}]", fmt::join(remarks, ", "));
  const auto& finding = history.trace().finding;
  if (finding && history.offends(index)) text += "  <== " + offence_label(finding->kind);
  return text;
}

std::string cell(const History& history, const Row& row) {
  if (!row.folded.empty()) return "(" + row.folded + ")";
  const model::Step& step = history[row.step];
  return (step.kind == model::StepKind::Fault ? "FAULT " : "") + step_text(step) + remarks(history, row.step);
}

}  // namespace

std::string step_table(const History& history, const Outline& outline) {
  if (outline.rows.empty()) return "";
  const model::Trace& trace = history.trace();
  const std::size_t number_width = std::max<std::size_t>(4, std::to_string(history.size()).size());
  std::size_t site_width = 4;
  for (const Row& row : outline.rows) {
    if (row.folded.empty()) site_width = std::max(site_width, length(short_site(history[row.step].site)));
  }
  const bool has_columns = outline.lanes.size() <= most_columns;
  std::size_t lane_width =
      has_columns ? spread_characters / std::max<std::size_t>(2, outline.lanes.size() - 1) : 0;
  for (const std::uint32_t lane : outline.lanes)
    lane_width = std::max(lane_width, length(lane_name(trace, lane)) + 2);

  std::string table;
  const auto add_line = [&](const std::string& number, const std::string& site, const std::string& rest) {
    table += fmt::format("  {:>{}}  {}  {}\n", number, number_width, padded(site, site_width), rest);
  };
  std::string heading = has_columns ? "" : "lane";
  for (const std::uint32_t lane : outline.lanes) {
    if (!has_columns) break;
    heading +=
        lane == outline.lanes.back() ? lane_name(trace, lane) : padded(lane_name(trace, lane), lane_width);
  }
  add_line("step", "line", heading);

  for (const Row& row : outline.rows) {
    const model::Step& step = history[row.step];
    std::string lead = has_columns ? "" : padded(lane_name(trace, step.lane), lane_width);
    for (std::size_t column = 0; has_columns && outline.lanes[column] != step.lane; ++column)
      lead += padded(".", lane_width);
    const bool shown = row.folded.empty();
    add_line(shown ? std::to_string(row.step) : "", shown ? short_site(step.site) : "",
             lead + cell(history, row));
  }
  if (!outline.note.empty()) table += "  " + outline.note + "\n";
  return table;
}

}  // namespace shmcheck::traces
