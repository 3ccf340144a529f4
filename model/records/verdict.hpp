// What the verdict of one check and that of several shards both rest on.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "shmcheck/model/records/summary.hpp"

namespace shmcheck::model {

/// The assumption of a check that has not explored everything.
std::string sample_sentence(std::uint64_t executions, const std::string& seed);

/// The assumption of one shard.
std::string shard_sentence(const Shard& shard);

/// Adds the counts of `sites` to those of `total`, which is and stays sorted.
void add_fault_sites(std::vector<FaultSite>& total, std::span<const FaultSite> sites);

/// Adds `marks` to `total`, which is and stays sorted.
void add_marks(std::vector<Mark>& total, std::span<const Mark> marks);

/// Puts bugs before what is unsupported, and gives the verdict of the first. There is at least one.
void rank_findings(Summary& summary);

/// The one place that says `Verified` or `Bounded`. `is_exhausted`: the search, or a shard's part of it, came
/// to its end. `summary` has no findings, and may already be unfinished.
void judge_without_findings(Summary& summary, bool is_exhausted, const std::string& seed);

/// Marks a summary without findings as unfinished if its verdict is weaker than `required`. A shard has no
/// verdict of its own, and is left as it is.
void require_verdict(Summary& summary, Verdict required);

}  // namespace shmcheck::model
