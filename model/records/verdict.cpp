#include "shmcheck/model/records/verdict.hpp"

#include <algorithm>
#include <tuple>

#include "shmcheck/model/records/spelling.hpp"

namespace shmcheck::model {
namespace {

/// Empty if every mark that must be reached was.
std::string unreached_sentence(std::span<const Mark> marks) {
  std::string names;
  for (const Mark& mark : marks) {
    if (mark.required && !mark.reached) names += (names.empty() ? "'" : ", '") + mark.name + "'";
  }
  return names.empty() ? "" : "no execution reached " + names;
}

}  // namespace

std::string sample_sentence(std::uint64_t executions, const std::string& seed) {
  return "Only " + std::to_string(executions) + " executions were explored, with seed " + seed + ".";
}

std::string shard_sentence(const Shard& shard) {
  return "This is only shard " + std::to_string(shard.index) + " of " + std::to_string(shard.count) +
         "; `shmcheck merge` gives the verdict of all.";
}

void add_fault_sites(std::vector<FaultSite>& total, std::span<const FaultSite> sites) {
  const auto key_of = [](const FaultSite& site) {
    return std::tie(site.site.file, site.site.line, site.fault, site.operation);
  };
  for (const FaultSite& site : sites) {
    const auto place = std::ranges::lower_bound(total, key_of(site), {}, key_of);
    if (place == total.end() || key_of(*place) != key_of(site)) {
      total.insert(place, site);
    } else {
      place->reached += site.reached;
      place->fired += site.fired;
    }
  }
}

void add_marks(std::vector<Mark>& total, std::span<const Mark> marks) {
  for (const Mark& mark : marks) {
    auto place = std::ranges::lower_bound(total, mark.name, {}, &Mark::name);
    if (place == total.end() || place->name != mark.name) place = total.insert(place, mark);
    place->reached |= mark.reached;
  }
}

void rank_findings(Summary& summary) {
  std::stable_partition(summary.findings.begin(), summary.findings.end(),
                        [](const FindingSummary& finding) { return finding.kind != BugKind::Unsupported; });
  summary.verdict =
      summary.findings.front().kind == BugKind::Unsupported ? Verdict::Unsupported : Verdict::Bug;
}

void judge_without_findings(Summary& summary, bool is_exhausted, const std::string& seed) {
  summary.verdict = Verdict::NoBugFound;
  if (!is_exhausted) summary.assumptions.push_back(sample_sentence(summary.executions, seed));
  // A shard's part may hold no execution, and another shard may reach the marks.
  if (summary.shard || !summary.unfinished.empty()) return;
  summary.unfinished =
      summary.executions == 0 ? "no execution ran to its end" : unreached_sentence(summary.marks);
  // An execution that ends at a suppressed finding hides whatever would follow.
  const bool has_suppressed = std::ranges::any_of(summary.suppressions, [](const SuppressionUse& use) {
    return use.used && !use.rule.starts_with(spelling(BugKind::DataRace));
  });
  if (!is_exhausted || !summary.unfinished.empty() || has_suppressed) return;
  if (std::ranges::any_of(summary.suppressions, &SuppressionUse::used))
    summary.cuts.emplace_back("a race was suppressed");
  summary.verdict = summary.cuts.empty() ? Verdict::Verified : Verdict::Bounded;
}

void require_verdict(Summary& summary, Verdict required) {
  const bool is_met = summary.verdict == required || summary.verdict == Verdict::Verified;
  if (!is_met && summary.findings.empty() && summary.unfinished.empty() && !summary.shard)
    summary.unfinished = "the verdict is weaker than " + spelling(required) + ", which is required";
}

}  // namespace shmcheck::model
