// Turns what a search has counted and found into a report.
#pragma once

#include "shmcheck/sim/check/check.hpp"
#include "shmcheck/sim/check/tally.hpp"
#include "shmcheck/sim/load/blind_spots.hpp"
#include "shmcheck/sim/load/program.hpp"

namespace shmcheck::sim {

/// The combined result of all phases of a check.
struct SearchResult {
  Tally tally;
  /// An exhaustive search, or this shard's part of one, came to its end.
  bool is_exhausted = false;
  /// Why the check broke off, as when a worker died or the user interrupted it; otherwise empty.
  std::string accident;
  /// The bound on loop turns of the search that `is_exhausted` refers to.
  std::uint32_t turn_bound = 0;
  const Unseen& unseen;
};

/// Fills in all of the report but `seconds`. A failing execution is shrunk and recorded.
model::Report conclude(const model::Job& job, const Programs& programs, const CheckOptions& options,
                       const SearchResult& result, model::Symbols& symbols);

}  // namespace shmcheck::sim
