// What some part of a search has found, in a form that adds up and can be sent between processes.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "shmcheck/model/records/report.hpp"
#include "shmcheck/sim/run/core/lessons.hpp"
#include "shmcheck/sim/run/core/outcome.hpp"
#include "shmcheck/sim/run/waiting/cuts.hpp"

namespace shmcheck::sim {

struct LongExecution {
  std::uint64_t number = 0;
  LongEnding ending;
};

/// What repeats an execution.
struct Witness {
  model::Script script;
  model::Refinements refinements;
  /// In place of a script.
  std::optional<LongExecution> long_execution;
};

struct Failure : Witness {
  /// The execution's number. Of several failures, the one with the least number is reported.
  std::uint64_t execution = 0;
  /// Has no steps: only recording the script yields those.
  model::Finding finding;
};

class Archive;
void transfer(Archive& archive, ReductionLimits& limits);

struct Tally {
  std::uint64_t complete = 0;
  /// Those of `complete` that ended at a suppressed finding.
  std::uint64_t suppressed = 0;
  std::uint64_t spurious = 0;
  std::uint64_t blocked = 0;
  std::uint64_t too_long = 0;
  /// Some of those were cut short for a loop that is only long, before the limit of events.
  bool has_long_loop = false;
  /// If an execution was still running when the time was up: the most events that any had made.
  std::uint64_t abandoned_at = 0;
  /// The most events that a long execution has ended with.
  std::uint32_t longest = 0;
  /// A long execution has ended without any choice, so every other sample would be the same.
  bool has_one_way = false;
  /// As in `model::Report`.
  std::optional<model::OutsideEffects> effects;
  std::optional<Failure> failure;
  /// An execution of an exhaustive search under RC11 that has a load-buffering race.
  std::optional<Witness> load_buffering;
  std::set<std::string> assumptions;
  Cuts cuts;
  Lessons lessons;
  /// The runs were made without some of `lessons.premises`, so they prove nothing.
  bool lacks_premises = false;
  Reductions reductions;
  std::set<std::uint32_t> trusted_stacks;
  std::vector<model::FaultSite> fault_sites;
  std::set<std::string, std::less<>> marks;
  model::Coverage coverage;
  std::set<model::OrderSite> order_sites;
  /// The indices of the suppressions that hid a race, and of those that matched an execution's finding.
  std::set<std::uint32_t> race_rules;
  std::set<std::uint32_t> ending_rules;
  std::set<std::uint64_t> racing_words;
  /// The digest of a shard's `Partition`, from the worker that made it; otherwise 0.
  std::uint64_t partition = 0;

  void add(const Tally& other);

  std::vector<std::byte> serialise() const;
  static Tally deserialise(std::span<const std::byte> bytes);
};

}  // namespace shmcheck::sim
