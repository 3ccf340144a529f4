#include "shmcheck/model/verdict.hpp"

#include <algorithm>
#include <tuple>

namespace shmcheck::model {

std::string sample_sentence(std::uint64_t executions, const std::string& seed) {
  return "Only " + std::to_string(executions) + " executions were explored, with seed " + seed + ".";
}

std::string shard_sentence(const Shard& shard) {
  return "This is only shard " + std::to_string(shard.index) + " of " + std::to_string(shard.count) +
         "; `shmcheck merge` gives the verdict of all.";
}

std::string unreached_sentence(std::span<const Mark> marks) {
  std::string names;
  for (const Mark& mark : marks) {
    if (mark.required && !mark.reached) names += (names.empty() ? "'" : ", '") + mark.name + "'";
  }
  return names.empty() ? "" : "no execution reached " + names;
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
  summary.verdict = verdict_of(summary.findings.front().kind);
}

}  // namespace shmcheck::model
