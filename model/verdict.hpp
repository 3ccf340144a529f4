// What the verdict of one check and that of several shards both rest on.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "shmcheck/model/summary.hpp"

namespace shmcheck::model {

/// The assumption of a check that has not explored everything.
std::string sample_sentence(std::uint64_t executions, const std::string& seed);

/// The assumption of one shard.
std::string shard_sentence(const Shard& shard);

/// Names the marks that must be reached and were not; empty if there are none.
std::string unreached_sentence(std::span<const Mark> marks);

/// Adds the counts of `sites` to those of `total`, which is and stays sorted.
void add_fault_sites(std::vector<FaultSite>& total, std::span<const FaultSite> sites);

/// Adds `marks` to `total`, which is and stays sorted.
void add_marks(std::vector<Mark>& total, std::span<const Mark> marks);

/// Of an execution that ends with a finding of this kind.
inline Verdict verdict_of(BugKind kind) {
  return kind == BugKind::Unsupported ? Verdict::Unsupported : Verdict::Bug;
}

/// Puts bugs before what is unsupported, and gives the verdict of the first. There is at least one.
void rank_findings(Summary& summary);

}  // namespace shmcheck::model
