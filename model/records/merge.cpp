// Makes sure that shards are the parts of one check, and adds them up.
#include "shmcheck/model/records/merge.hpp"

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "shmcheck/model/records/coverage.hpp"
#include "shmcheck/model/records/verdict.hpp"

namespace shmcheck::model {
namespace {

using Shards = std::map<std::uint32_t, const ShardReport*>;

std::string setting_of(const ShardReport& report, const std::string& name) {
  const auto setting = report.summary.settings.find(name);
  return setting == report.summary.settings.end() ? "nothing" : setting->second;
}

void require_one_check(const ShardReport& one, const ShardReport& other) {
  const auto require_same = [&](const std::string& name, const std::string& ones, const std::string& others) {
    if (ones == others) return;
    throw std::runtime_error(one.path + " and " + other.path + " are of different checks: " + name + " is " +
                             ones + " in one and " + others + " in the other");
  };
  require_same("the number of shards", std::to_string(one.summary.shard->count),
               std::to_string(other.summary.shard->count));
  for (const ShardReport* report : {&one, &other}) {
    for (const auto& [name, value] : report->summary.settings)
      require_same(name, setting_of(one, name), setting_of(other, name));
  }
}

Shards by_index(std::span<const ShardReport> reports) {
  Shards shards;
  for (const ShardReport& report : reports) {
    if (!report.summary.shard) throw std::runtime_error(report.path + " is not the report of a shard");
    require_one_check(reports.front(), report);
    const auto [place, is_new] = shards.emplace(report.summary.shard->index, &report);
    if (!is_new) {
      throw std::runtime_error(place->second->path + " and " + report.path + " are both shard " +
                               std::to_string(place->first));
    }
  }
  return shards;
}

/// The item of `items` with the same key as `item`, which is added if there is none.
template <class Item, class Key>
Item& find_or_add(std::vector<Item>& items, const Item& item, Key key) {
  const auto found = std::ranges::find(items, std::invoke(key, item), key);
  return found == items.end() ? items.emplace_back(item) : *found;
}

/// The same race may be found in either order.
std::vector<std::string> identity_of(const FindingSummary& finding) {
  std::vector<std::string> identity = finding.locations;
  std::ranges::sort(identity);
  identity.erase(std::unique(identity.begin(), identity.end()), identity.end());
  if (identity.empty()) identity.push_back(finding.message);
  identity.push_back(std::to_string(static_cast<int>(finding.kind)));
  return identity;
}

void add_shard(Summary& total, const ShardReport& report) {
  const Summary& part = report.summary;
  total.executions += part.executions;
  total.spurious += part.spurious;
  total.blocked += part.blocked;
  total.seconds = std::max(total.seconds, part.seconds);
  add_fault_sites(total.fault_sites, part.fault_sites);
  for (const FindingSummary& finding : part.findings) find_or_add(total.findings, finding, identity_of);
  add_marks(total.marks, part.marks);
  if (part.coverage)
    add_coverage(total.coverage ? *total.coverage : total.coverage.emplace(), *part.coverage);
  for (const SuppressionUse& use : part.suppressions)
    find_or_add(total.suppressions, use, &SuppressionUse::rule).used |= use.used;
  for (const std::string& cut : part.cuts) find_or_add(total.cuts, cut, std::identity());
  for (const std::string& sentence : part.assumptions) {
    const bool is_its_own = sentence == shard_sentence(*part.shard) ||
                            sentence == sample_sentence(part.executions, setting_of(report, "seed"));
    if (!is_its_own) find_or_add(total.assumptions, sentence, std::identity());
  }
}

std::string why_incomplete(const Shards& shards) {
  const std::uint32_t count = shards.begin()->second->summary.shard->count;
  if (shards.size() < count) {
    std::uint32_t missing = 0;
    while (shards.contains(missing)) ++missing;
    const std::size_t others = count - shards.size() - 1;
    return "shard " + std::to_string(missing) + " of " + std::to_string(count) + " is missing" +
           (others == 0 ? "" : ", and " + std::to_string(others) + " more");
  }
  std::string partition;
  for (const auto& [index, report] : shards) {
    const Summary& part = report->summary;
    if (!part.unfinished.empty()) return "in shard " + std::to_string(index) + ", " + part.unfinished;
    if (!part.shard->exhausted) continue;
    if (partition.empty()) partition = part.shard->partition;
    if (part.shard->partition != partition) return "the shards did not divide the search in the same way";
  }
  return "";
}

}  // namespace

Summary merge(std::span<const ShardReport> reports) {
  const Shards shards = by_index(reports);
  Summary total{.unfinished = why_incomplete(shards)};
  bool is_exhausted = total.unfinished.empty();
  for (const auto& [index, report] : shards) {
    add_shard(total, *report);
    is_exhausted = is_exhausted && report->summary.shard->exhausted;
  }
  if (total.findings.empty()) {
    judge_without_findings(total, is_exhausted, setting_of(reports.front(), "seed"));
  } else {
    rank_findings(total);
  }
  return total;
}

}  // namespace shmcheck::model
