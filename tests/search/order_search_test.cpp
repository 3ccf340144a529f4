// The searches among memory orders, against brute force on made-up programs.
#include "shmcheck/sim/check/order_search.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace shmcheck::sim {
namespace {

using model::Order;
using model::OrderChanges;
using model::OrderSite;

/// It passes if each of its needs is met in one of its ways, and a way asks some sites for at least some
/// order.
class MadeUpProgram {
 public:
  MadeUpProgram(std::uint32_t seed, Order written) {
    std::mt19937 random(seed);
    for (std::uint32_t line = 0; line < 6; ++line) sites.insert({{"a.c", line}, "exchange", {written}});
    needs_.resize(1 + random() % 3);
    for (std::vector<OrderChanges>& ways : needs_) {
      ways.resize(1 + random() % 3);
      for (OrderChanges& way : ways) {
        for (auto count = 1 + random() % 2; count > 0; --count)
          way[*std::next(sites.begin(), random() % 6)] = {static_cast<Order>(1 + random() % 4)};
      }
    }
  }

  bool operator()(const OrderChanges& changes) const {
    const auto is_met = [&](const auto& wish) {
      return is_at_most(wish.second,
                        changes.contains(wish.first) ? changes.at(wish.first) : wish.first.written);
    };
    return std::ranges::all_of(needs_, [&](const std::vector<OrderChanges>& ways) {
      return std::ranges::any_of(ways,
                                 [&](const OrderChanges& way) { return std::ranges::all_of(way, is_met); });
    });
  }

  bool needs_all_of(const OrderChanges& changes) const {
    return std::ranges::all_of(sites, [&](const OrderSite& site) {
      return std::ranges::none_of(
          next_weaker(site, changes.contains(site) ? changes.at(site) : site.written),
          [&](model::Orders weaker) { return (*this)(with_change(changes, site, weaker)); });
    });
  }

  std::size_t fewest_changes() const {
    std::size_t fewest = sites.size();
    for (unsigned subset = 0; subset < 1U << sites.size(); ++subset) {
      OrderSites chosen = sites;
      std::erase_if(chosen, [&](const OrderSite& site) { return (subset >> site.line.number & 1) == 0; });
      if ((*this)(strongest_orders(chosen))) fewest = std::min(fewest, chosen.size());
    }
    return fewest;
  }

  OrderSites sites;

 private:
  std::vector<std::vector<OrderChanges>> needs_;
};

TEST(OrderSearch, RepairsWithTheFewestAndWeakestChanges) {
  for (std::uint32_t seed = 0; seed < 100; ++seed) {
    const MadeUpProgram program(seed, Order::Relaxed);
    // As in a real program, each trial may get further than those before it.
    OrderSites reached{*program.sites.begin()};
    const OrderChanges changes = strengthen(reached, [&](const OrderChanges& tried) {
                                   if (reached != program.sites)
                                     reached.insert(*std::next(program.sites.begin(), std::ssize(reached)));
                                   return program(tried);
                                 }).value();
    EXPECT_TRUE(program(changes) && program.needs_all_of(changes)) << seed;
    EXPECT_EQ(changes.size(), program.fewest_changes()) << seed;
  }
}

TEST(OrderSearch, WeakensUntilEveryOrderIsNeeded) {
  for (std::uint32_t seed = 0; seed < 100; ++seed) {
    const MadeUpProgram program(seed, Order::SeqCst);
    const OrderChanges changes = weaken(program.sites, program);
    EXPECT_TRUE(program(changes) && program.needs_all_of(changes)) << seed;
  }
}

}  // namespace
}  // namespace shmcheck::sim
