// The events that only the engine makes. Those of models are in api/cells.hpp and api/atomics.hpp.
#pragma once

#include "shmcheck/sim/api/atomics.hpp"
#include "shmcheck/sim/run/core/engine.hpp"
#include "shmcheck/sim/run/core/regions.hpp"

namespace shmcheck::sim {

/// `begin_call` for a reading of the clock, and the reading.
void begin_clock_reading();
Value update_clock(Cell& clock, Modification modification);

/// As `Cell::latest`: a dry run has written the cell, and its `initial` is the value.
inline constexpr EventId written_in_dry_run = none - 1;

/// Reads the only write of a cell that has had it; never the initial value.
Value load_once(Cell& cell);

/// The first event of the running thread.
void run_start();
/// A write to `Thread::start` of a thread number that is free, which it returns.
ThreadId run_spawn(FunctionRef<Thread&(ThreadId)> create);
void run_wake(Wake wake);
EventId run_loop_plan(const Question& question);
/// A choice of a spurious wake-up, or else of the spurious failure of a weak compare-exchange.
bool run_spurious_choice(bool wakes);
/// A choice whose picks from 1 on are faults.
Pick run_fault_choice(model::Fault fault, Pick choices);

}  // namespace shmcheck::sim
