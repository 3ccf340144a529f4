// Turns what a search has counted and found into a report.
#pragma once

#include "shmcheck/sim/check/check.hpp"
#include "shmcheck/sim/check/tally.hpp"
#include "shmcheck/sim/load/program.hpp"

namespace shmcheck::sim {

/// What all the phases of a search come to.
struct SearchResult {
  Tally tally;
  /// An exhaustive search, or this shard's part of one, came to its end.
  bool is_exhausted = false;
  /// Not empty if a worker died or the user stopped it.
  std::string accident;
  /// Of that search.
  std::uint32_t turn_bound = 0;
};

/// All but its `seconds`. A failing execution is shrunk and recorded.
model::Report conclude(const model::Job& job, const Programs& programs, const CheckOptions& options,
                       const SearchResult& result, model::Symbols& symbols);

}  // namespace shmcheck::sim
