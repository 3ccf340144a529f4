// The program's own atomic accesses, for the compiler's hooks.
#pragma once

#include "shmcheck/model/records/job.hpp"
#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/api/mappings.hpp"

namespace shmcheck::sim {

/// `begin_call` for an atomic access. `first` and `second` are its operands.
void begin_atomic(std::string_view operation, Use use, const Target& target, Value first = 0,
                  Value second = 0);

// Unlike a model's accesses, these can read stale values. Loads and updates return the value read.
Value atomic_load(const Target& target, Order order);
void atomic_store(const Target& target, Value value, Order order);
Value atomic_update(const Target& target, Order order, Modification modification);
struct Exchanged {
  Value found;
  bool has_succeeded;
};
/// With `is_weak`, the exchange may fail spuriously although it finds `expected`.
Exchanged atomic_compare_exchange(const Target& target, Value expected, Value desired, Order success,
                                  Order failure, bool is_weak);

/// Opens its own call, so it needs no `begin_atomic`.
void atomic_fence(Order order);

/// For coverage: the program has made an atomic access to private memory, or a fence that orders nothing.
void note_eventless_atomic();

/// The orders that the job's `changed_orders` give the calling line's operation.
model::Orders orders_in_force(std::string_view operation, model::Orders written);

// Called just before a volatile access, which counts as a relaxed atomic one. They need no `begin_atomic`.
void announce_volatile_load(const Target& target);
void announce_volatile_store(const Target& target);

}  // namespace shmcheck::sim
