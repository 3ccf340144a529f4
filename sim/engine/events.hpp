// Running events: the program's own atomics, and what the rest of the engine needs beyond cells.hpp.
#pragma once

#include "shmcheck/sim/engine/engine.hpp"
#include "shmcheck/sim/memory/regions.hpp"

namespace shmcheck::sim {

/// `begin_call` for an atomic access. `first` and `second` are its operands.
void begin_atomic(std::string_view operation, Use use, const Target& target, Value first = 0,
                  Value second = 0);

// Unlike a model's accesses, these can be stale. Each returns the value read.
Value atomic_load(const Target& target, Order order);
void atomic_store(const Target& target, Value value, Order order);
Value atomic_update(const Target& target, Order order, Modification modification);
struct Exchanged {
  Value found;
  bool has_succeeded;
};
/// A weak one may fail although it finds `expected`.
Exchanged atomic_compare_exchange(const Target& target, Value expected, Value desired, Order success,
                                  Order failure, bool is_weak);

/// `begin_call` for a reading of the clock, and the reading.
void begin_clock_reading();
Value update_clock(Cell& clock, Modification modification);

/// As `Cell::latest`: a dry run has written the cell, and its `initial` is the value.
inline constexpr model::EventId written_in_dry_run = model::none - 1;

/// A whole call.
void atomic_fence(Order order);

/// Reads the only write of a cell that has had it; never the initial value.
Value load_once(Cell& cell);

/// The first event of the running thread.
void run_start();
/// A write to `Thread::start` of a thread number that is free, which it returns.
ThreadId run_spawn(FunctionRef<Thread&(ThreadId)> create);
void run_wake(Wake wake);
model::EventId run_loop_plan(const Question& question);
/// A choice of a spurious wake-up, or else of the spurious failure of a weak compare-exchange.
bool run_spurious_choice(bool wakes);
/// A choice whose picks from 1 on are faults.
Pick run_fault_choice(model::Fault fault, Pick choices);

}  // namespace shmcheck::sim
