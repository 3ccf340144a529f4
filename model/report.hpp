// The outcome of a check, as data.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "shmcheck/model/trace.hpp"

namespace shmcheck::model {

enum class Search : std::uint8_t { Auto, Random, Pct, Exhaustive };

enum class Verdict : std::uint8_t { Verified, NoBugFound, Bug, Unsupported };

/// A place where a fault could be injected.
struct FaultSite {
  Fault fault = Fault::Crash;
  std::string operation;
  Site site;
  std::uint64_t reached = 0;
  std::uint64_t fired = 0;
};

struct Report {
  Verdict verdict = Verdict::NoBugFound;
  /// Complete executions; for a bug, the failing one too.
  std::uint64_t executions = 0;
  /// Executions given up because a thread waited on a value that was already overwritten.
  std::uint64_t blocked = 0;
  double seconds = 0;
  /// Every bound that the verdict rests on, one sentence each.
  std::vector<std::string> assumptions;
  /// Why the check did not do all that it was asked to; empty if it did.
  std::string unfinished;
  std::vector<FaultSite> fault_sites;
  /// The failing execution, for `Bug` and `Unsupported`.
  std::optional<Trace> trace;
};

}  // namespace shmcheck::model
