// Running events: the program's own atomics, and what the rest of the engine needs beyond cells.hpp.
#pragma once

#include "shmcheck/sim/engine/engine.hpp"

namespace shmcheck::sim {

/// `begin_call` for an atomic access. `first` and `second` are its operands.
void begin_atomic(std::string_view operation, Effect effect, const Target& target, Value first = 0,
                  Value second = 0);

// Unlike a model's accesses, these can be stale. Each returns the value read.
Value atomic_load(const Target& target, Order order);
void atomic_store(const Target& target, Value value, Order order);
Value atomic_update(const Target& target, Order order, Modification modification);
Value atomic_compare_exchange(const Target& target, Value expected, Value desired, Order success,
                              Order failure);

/// A whole call.
void atomic_fence(Order order);

/// Reads the only write of a cell that has had it; never the initial value.
Value load_once(Cell& cell);

/// The first event of the running thread.
void run_start();
/// A write to `Thread::start` of a thread number that is free, which it returns.
ThreadId run_spawn(FunctionRef<Thread&(ThreadId)> create);
void run_expiry(Expiry expiry);
/// Reads a write, only to depend on it.
void run_notice(model::EventId write);
model::EventId run_loop_plan();
/// A choice whose picks from 1 on are faults.
Pick run_fault_choice(model::Fault fault, Pick choices);

}  // namespace shmcheck::sim
