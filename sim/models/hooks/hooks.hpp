// What the compiler's own code calls: the thread sanitizer's hooks, and the dynamic loader's services.
#pragma once

#include <algorithm>
#include <array>

#include "shmcheck/model/records/order.hpp"
#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

/// The order that a hook is given.
inline model::Order order_of(int order) {
  using model::Order;
  constexpr std::array orders{Order::Relaxed, Order::Acquire,        Order::Acquire,
                              Order::Release, Order::AcquireRelease, Order::SeqCst};
  // GCC keeps flags, for `__sync` and lock elision, in the higher bits.
  constexpr unsigned order_bits = 0x7fff;
  return orders[std::min<std::size_t>(order & order_bits, orders.size() - 1)];
}

void add_access_hooks(Imports& imports);
void add_atomic_hooks(Imports& imports);
/// Makes the hooks of atomics, which `imports` has already, heed the job's `changed_orders`.
void add_order_changes(Imports& imports);
void add_loader_hooks(Imports& imports);
void add_sanitizer_annotations(Imports& imports);

}  // namespace shmcheck::sim
