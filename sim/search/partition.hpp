// Divides an exhaustive search between shards that never hear from each other. Each runs the same top of
// the tree, so cuts the rest into the same pieces, and keeps its own by a fixed rule.
#pragma once

#include <cstddef>
#include <vector>

#include "shmcheck/model/records/report.hpp"
#include "shmcheck/sim/base/function_ref.hpp"
#include "shmcheck/sim/search/exhaustive.hpp"

namespace shmcheck::sim {

struct Partition {
  /// This shard's work, for `Exhaustive::take_work`.
  std::vector<std::vector<std::byte>> pieces;
  /// Whether `search` is left ready to run more of this shard's work.
  bool keeps_rest = false;
  /// Equal in shards that have cut the tree in the same way.
  std::uint64_t digest = 0;
};

/// `search` has not run yet. `run_top` runs its next execution, and returns false to end the search.
Partition divide(Exhaustive& search, const model::Shard& shard, FunctionRef<bool()> run_top);

}  // namespace shmcheck::sim
