// Changes of memory orders, in the terms of the source.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "shmcheck/model/records/job.hpp"

namespace shmcheck::traces {

/// `file:line`, with the file's path from the working folder if it is inside that.
std::string location_of(const model::SourceLine& line);

/// `acquire`; for a compare-exchange such as `acq_rel/acquire`.
std::string orders_text(const model::OrderSite& site, model::Orders orders);

/// Whether the site is part of an update between fences, as which `__sync` built-ins and assembly arrive.
/// `sites` are all that the program has reached.
bool is_part_of_full_barrier(const model::OrderSite& site, const std::set<model::OrderSite>& sites);

struct OrderPatch {
  /// A unified diff, for `patch -p1` in the working folder; or in `/`, for files that are not inside that.
  std::string diff;
  /// The sites whose order is not written at the call, or whose source has changed or is gone.
  std::vector<model::OrderSite> left_out;
};

OrderPatch patch_for(const model::OrderChanges& changes, const std::set<model::OrderSite>& sites);

}  // namespace shmcheck::traces
