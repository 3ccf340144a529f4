#include "shmcheck/sim/check/order_search.hpp"

#include <algorithm>
#include <span>

namespace shmcheck::sim {
namespace {

using model::Order;
using model::OrderChanges;
using model::Orders;
using model::OrderSite;

bool is_at_most(Order weaker, Order stronger) {
  return stronger == Order::SeqCst || (weaker != Order::SeqCst && (!acquires(weaker) || acquires(stronger)) &&
                                       (!releases(weaker) || releases(stronger)));
}

/// Those that C11 allows. None comes before a weaker one.
std::vector<Orders> orders_for(const OrderSite& site) {
  using enum Order;
  if (site.operation == "load") return {{Relaxed}, {Acquire}, {SeqCst}};
  if (site.operation == "store") return {{Relaxed}, {Release}, {SeqCst}};
  if (site.operation != "compare_exchange")
    return {{Relaxed}, {Acquire}, {Release}, {AcquireRelease}, {SeqCst}};
  return {{Relaxed},          {Acquire},         {Release},
          {Acquire, Acquire}, {AcquireRelease},  {AcquireRelease, Acquire},
          {SeqCst},           {SeqCst, Acquire}, {SeqCst, SeqCst}};
}

Orders orders_under(const OrderChanges& changes, const OrderSite& site) {
  const auto change = changes.find(site);
  return change == changes.end() ? site.written : change->second;
}

/// Gives each site in turn the weakest orders that pass, and that `is_allowed`.
OrderChanges descend(OrderChanges changes, const OrderSites& sites, const OrderTrial& passes,
                     bool (*is_allowed)(const OrderSite&, Orders)) {
  const auto lower = [&](const OrderSite& site, const std::vector<Orders>& candidates) {
    const Orders now = orders_under(changes, site);
    for (const Orders orders : candidates) {
      if (orders == now || !sim::is_at_most(orders, now) || !is_allowed(site, orders)) continue;
      if (passes(with_change(changes, site, orders)))
        return void(changes = with_change(changes, site, orders));
    }
  };
  // First give up `seq_cst`. Otherwise an early site could become relaxed at the price of a later one's
  // keeping it.
  for (const OrderSite& site : sites) {
    std::vector<Orders> candidates = orders_for(site);
    std::erase_if(candidates, [](Orders orders) { return orders.order == Order::SeqCst; });
    lower(site, {candidates.back()});
  }
  for (const OrderSite& site : sites) lower(site, orders_for(site));
  return changes;
}

/// Extends `chosen` by at most `room` sites, so that it has one of each set.
bool hit_all(std::span<const OrderSites> sets, std::size_t room, OrderSites& chosen) {
  const auto missed = std::ranges::find_if(sets, [&](const OrderSites& set) {
    return std::ranges::none_of(set, [&](const OrderSite& site) { return chosen.contains(site); });
  });
  if (missed == sets.end()) return true;
  if (room == 0) return false;
  for (const OrderSite& site : *missed) {
    chosen.insert(site);
    if (hit_all(sets, room - 1, chosen)) return true;
    chosen.erase(site);
  }
  return false;
}

/// Adds to `failing`, which fails even at `seq_cst`, as many of `others` as leave it failing. One of the
/// rest, which go to `needed`, is then part of every repair.
void grow(OrderSites& failing, std::span<const OrderSite> others, const OrderTrial& passes,
          OrderSites& needed) {
  OrderSites larger = failing;
  larger.insert(others.begin(), others.end());
  if (!passes(strongest_orders(larger))) {
    failing = std::move(larger);
  } else if (others.size() <= 1) {
    needed.insert(others.begin(), others.end());
  } else {
    grow(failing, others.first(others.size() / 2), passes, needed);
    grow(failing, others.subspan(others.size() / 2), passes, needed);
  }
}

}  // namespace

bool is_at_most(Orders weaker, Orders stronger) {
  return is_at_most(weaker.order, stronger.order) && is_at_most(weaker.on_failure, stronger.on_failure);
}

OrderChanges with_change(OrderChanges changes, const OrderSite& site, Orders orders) {
  changes[site] = orders;
  if (orders == site.written) changes.erase(site);
  return changes;
}

OrderChanges strongest_orders(const OrderSites& sites) {
  OrderChanges changes;
  for (const OrderSite& site : sites)
    changes = with_change(std::move(changes), site, orders_for(site).back());
  return changes;
}

std::vector<Orders> next_weaker(const OrderSite& site, Orders orders) {
  std::vector<Orders> weaker;
  for (const Orders candidate : orders_for(site)) {
    if (candidate == orders || !is_at_most(candidate, orders)) continue;
    std::erase_if(weaker, [&](Orders earlier) { return is_at_most(earlier, candidate); });
    weaker.push_back(candidate);
  }
  return weaker;
}

// The smallest set that has a site of each set known to be needed is a smallest repair, if it passes. If it
// does not, it leads to another such set.
std::optional<OrderChanges> strengthen(const OrderSites& sites, const OrderTrial& passes) {
  OrderSites known;
  std::vector<OrderSites> needs;
  for (;;) {
    // A failure may have hidden sites, any of which could be the better one to change.
    if (known != sites) needs.clear();
    known = sites;
    if (!passes(strongest_orders(known))) {
      if (known == sites) return std::nullopt;
      continue;
    }
    if (known != sites) continue;
    OrderSites chosen;
    for (std::size_t room = 0; !hit_all(needs, room, chosen);) ++room;
    if (passes(strongest_orders(chosen))) {
      return descend(strongest_orders(chosen), chosen, passes, [](const OrderSite& site, Orders orders) {
        return sim::is_at_most(site.written, orders);
      });
    }
    std::vector<OrderSite> others;
    std::ranges::set_difference(known, chosen, std::back_inserter(others));
    grow(chosen, others, passes, needs.emplace_back());
  }
}

OrderChanges weaken(const OrderSites& sites, const OrderTrial& passes) {
  return descend({}, sites, passes, [](const OrderSite&, Orders) { return true; });
}

}  // namespace shmcheck::sim
