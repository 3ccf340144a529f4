// The outcome of a check, with the executions that failed.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "shmcheck/model/records/outside_effects.hpp"
#include "shmcheck/model/records/summary.hpp"
#include "shmcheck/model/records/trace.hpp"

namespace shmcheck::model {

/// Its `findings` hold only that of its own trace.
struct Report : Summary {
  /// The failing execution, for `Bug` and `Unsupported`; of a replay, any execution.
  std::optional<Trace> trace;
  /// If the check kept going: for each later finding, the search that found it.
  std::vector<Report> further;
  /// Those that were reached, if the job has `changed_orders`.
  std::set<OrderSite> order_sites;
  bool has_load_buffering_race = false;
  /// Of a long execution of a job that `is_in_build`, which is not worth running again for them.
  std::optional<OutsideEffects> effects;
};

/// `summary` with the execution, and with its finding and verdict if it failed.
Report report_of(Summary summary, Trace trace);

}  // namespace shmcheck::model
