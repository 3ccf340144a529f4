// The outcome of a check as its report file holds it: without traces, but with their paths.
// docs/ci.md describes each member.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "shmcheck/model/report.hpp"

namespace shmcheck::model {

struct FindingSummary {
  BugKind kind = BugKind::Assertion;
  std::string message;
  /// `file:line` of each offending step whose line is known.
  std::vector<std::string> locations;
  /// Paths; empty if the file was not written.
  std::string trace;
  std::string picture;
};

struct Summary {
  Verdict verdict = Verdict::NoBugFound;
  /// More than one only if the check kept going.
  std::vector<FindingSummary> findings;
  std::uint64_t executions = 0;
  std::uint64_t blocked = 0;
  double seconds = 0;
  std::vector<std::string> assumptions;
  /// Why the check did not do all that it was asked to; empty if it did.
  std::string unfinished;
  std::vector<FaultSite> fault_sites;
  std::vector<Mark> marks;
  std::vector<SuppressionUse> suppressions;
  std::optional<ShardOutcome> shard;
  /// Of a shard: by name, all that must be the same in the others.
  std::map<std::string, std::string> settings;
};

}  // namespace shmcheck::model
