// Searches among the memory orders that a program's atomic operations could have.
//
// Both searches rest on one fact: a stronger order only takes executions away. So orders that pass still do
// if any is strengthened, and orders that fail still do if any is weakened.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "shmcheck/model/records/job.hpp"

namespace shmcheck::sim {

using OrderSites = std::set<model::OrderSite>;

/// Whether the check passes with these changes, none of which gives a site its written orders.
using OrderTrial = std::function<bool(const model::OrderChanges&)>;

/// Every site at `seq_cst`.
model::OrderChanges strongest_orders(const OrderSites& sites);

/// `changes`, with `site` at `orders`.
model::OrderChanges with_change(model::OrderChanges changes, const model::OrderSite& site,
                                model::Orders orders);

/// The orders that the site could have and that are just below `orders`.
std::vector<model::Orders> next_weaker(const model::OrderSite& site, model::Orders orders);

/// Whether `weaker` promises nothing that `stronger` does not.
bool is_at_most(model::Orders weaker, model::Orders stronger);

/// For a program that fails as it is written: changes to as few sites as can be, none stronger than it has to
/// be. Nothing if `strongest_orders` fail too. A trial may add to `sites` those that it has reached.
std::optional<model::OrderChanges> strengthen(const OrderSites& sites, const OrderTrial& passes);

/// For a program that passes: weaker orders for `sites` that pass together, and of which none can be weakened
/// further. This is VSync's linear relaxation (Oberhauser et al., ASPLOS 2021).
model::OrderChanges weaken(const OrderSites& sites, const OrderTrial& passes);

}  // namespace shmcheck::sim
