#include "shmcheck/traces/summary_text.hpp"

#include <fmt/format.h>

#include <set>

#include "shmcheck/model/records/spelling.hpp"
#include "shmcheck/model/text/shell_word.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

constexpr std::size_t reported_fault_sites = 10;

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

std::string verdict_line(const model::Summary& summary) {
  if (!summary.findings.empty()) {
    return fmt::format("{}: {} in {:.2f} s\n", spelling(summary.verdict),
                       counted(summary.findings.size(), "distinct finding"), summary.seconds);
  }
  std::vector<std::string> others;
  if (summary.spurious != 0)
    others.push_back(fmt::format("{} with a spurious wake-up or failure", summary.spurious));
  if (summary.blocked != 0) others.push_back(fmt::format("{} blocked", summary.blocked));
  std::string line = spelling(summary.verdict) + ": " + counted(summary.executions, "execution");
  if (!others.empty()) line += fmt::format(" (and {})", fmt::join(others, ", and "));
  line += fmt::format(" in {:.2f} s", summary.seconds);
  if (summary.verdict == model::Verdict::Bounded)
    line += printable(fmt::format("; {}", fmt::join(summary.cuts, "; ")));
  return line + "\n";
}

}  // namespace

std::string summary_text(const model::Summary& summary) {
  std::string text = verdict_line(summary);
  for (const model::FindingSummary& finding : summary.findings) {
    text += "  " + finding_line(finding) + "\n";
    if (!finding.trace.empty()) text += "    " + replay_command(finding.trace) + "\n";
  }
  if (!summary.unfinished.empty()) text += "  unfinished: " + printable(summary.unfinished) + "\n";
  for (const std::string& assumption : summary.assumptions)
    text += "  assumes: " + printable(assumption) + "\n";
  // Another shard may use a rule, and a finding may hide its use.
  if (!summary.shard && summary.findings.empty()) {
    for (const model::SuppressionUse& use : summary.suppressions) {
      if (!use.used) text += "  unused suppression: " + printable(use.rule) + "\n";
    }
  }
  return text + fault_sites_text(summary.fault_sites);
}

std::string finding_line(const model::FindingSummary& finding) {
  constexpr std::size_t most_locations = 4;
  std::string line = spelling(finding.kind);
  std::set<std::string> named;
  for (const std::string& location : finding.locations) {
    if (named.size() < most_locations && named.insert(location).second)
      line += (named.size() == 1 ? " at " : " and ") + location;
  }
  // A race's message says no more than its kind.
  if (finding.kind != model::BugKind::DataRace) line += ": " + finding.message;
  return printable(line);
}

std::string replay_command(const std::string& trace_path) {
  return "shmcheck replay " +
         model::shell_word(printable(trace_path.starts_with('-') ? "./" + trace_path : trace_path));
}

}  // namespace shmcheck::traces
