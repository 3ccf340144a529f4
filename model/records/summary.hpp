// The outcome of a check as its report file holds it: without traces, but with their paths.
// docs/ci.md describes each member.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "shmcheck/model/records/trace.hpp"

namespace shmcheck::model {

enum class Search : std::uint8_t { Auto, Random, Pct, Exhaustive, Pos, Places, Portfolio };

enum class Verdict : std::uint8_t { Verified, NoBugFound, Bug, Unsupported, Bounded };

/// A place where a fault could be injected.
struct FaultSite {
  Fault fault = Fault::Crash;
  std::string operation;
  Site site;
  std::uint64_t reached = 0;
  std::uint64_t fired = 0;
};

/// A name that the program gave to `shmcheck_reached` or `SHMCHECK_MUST_REACH`.
struct Mark {
  std::string name;
  bool required = false;
  bool reached = false;
};

/// A line of the program that has an atomic access, a fence, or a call that locks, waits or wakes.
struct LineCoverage {
  /// Empty if the line has no code.
  std::string function;
  bool reached = false;
  /// In some execution it used a word or an object at the same time as another thread.
  bool met = false;

  bool operator==(const LineCoverage&) const = default;
};

using Coverage = std::map<SourceLine, LineCoverage>;

struct SuppressionUse {
  /// As in a suppression file.
  std::string rule;
  bool used = false;
};

/// One part of a check that is spread over machines.
struct Shard {
  /// Below `count`.
  std::uint32_t index = 0;
  std::uint32_t count = 1;
};

struct ShardOutcome : Shard {
  /// It has searched all of its part.
  bool exhausted = false;
  /// If so, this is the same in all shards that divided the search in the same way.
  std::string partition;
};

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
  /// Complete executions; for a bug, the failing one too.
  std::uint64_t executions = 0;
  /// Those that an exhaustive search completed besides, in which a spurious wake-up or failure made a
  /// difference. They are counted apart, so that `executions` is the number that other checkers give.
  std::uint64_t spurious = 0;
  /// Executions given up because a thread waited on a value that was already overwritten.
  std::uint64_t blocked = 0;
  double seconds = 0;
  /// Every bound that the verdict rests on, one sentence each.
  std::vector<std::string> assumptions;
  /// What a search that ended has left out, each as a clause. With any, it is `Bounded` and not `Verified`.
  std::vector<std::string> cuts;
  /// Why the check did not do all that it was asked to; empty if it did.
  std::string unfinished;
  std::vector<FaultSite> fault_sites;
  std::vector<Mark> marks;
  std::vector<SuppressionUse> suppressions;
  /// Only a check has it, and not a replay.
  std::optional<Coverage> coverage;
  std::optional<ShardOutcome> shard;
  /// Of a shard: by name, all that must be the same in the others.
  std::map<std::string, std::string> settings;
};

}  // namespace shmcheck::model
