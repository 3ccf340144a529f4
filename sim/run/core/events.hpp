// The events that only the engine makes. Those of models are in api/cells.hpp and api/atomics.hpp.
#pragma once

#include "shmcheck/sim/api/atomics.hpp"
#include "shmcheck/sim/run/core/engine.hpp"
#include "shmcheck/sim/run/core/regions.hpp"

namespace shmcheck::sim {

/// A reading of the time: the first function opens its call, and the second is its RMW of the host's clock.
void begin_clock_reading();
Value update_clock(Cell& clock, Modification modification);

/// A value of `Cell::latest`: a dry run has written the cell, and `Cell::initial` holds the value.
inline constexpr EventId written_in_dry_run = none - 1;

/// A read of a write-once cell that has been written. It never reads the initial value.
Value load_once(Cell& cell, Order order = Order::Acquire);

/// Accesses to a cell that are as weak as the program's own atomic ones.
Value weak_load(Cell& cell, Order order);
void weak_store(Cell& cell, Value value, Order order);

/// The events of a volatile or refined access, while sites are followed.
Value relaxed_load(const WordPart& part);
void relaxed_store(const WordPart& part, Value value);

void run_start();
/// Has `create` make a thread with a free number, writes its `Thread::start`, and returns the number.
ThreadId run_spawn(FunctionRef<Thread&(ThreadId)> create, Order order = Order::Release);
void run_wake(Wake wake);
EventId run_loop_plan(const Question& question);
/// Chooses whether a wait wakes spuriously (`wakes`), or else whether a call fails so. `what` is for the
/// trace.
bool run_spurious_choice(bool wakes, std::string_view what);
/// Chooses whether a signal that has been sent is still on its way.
bool run_delay_choice();
/// A choice whose picks from 1 on are faults.
Pick run_fault_choice(model::Fault fault, Pick choices);

// The events of reductions.
Value update_in_place(Cell& cell, Order order, Modification modification);
Value update_apart(Cell& cell, Order order, bool kernel, Modification modification);
/// `source` is asked only if the graph does not have the event yet.
void run_ghost_read(Order order, bool kernel, FunctionRef<EventId()> source);
/// False unless `is_open`. Without `kernel`, a revisit may drop the choice whichever way it went.
bool run_ghost_choice(bool is_open, bool kernel);
/// Makes the thread depend on the event `after.latest`.
void run_link(const Cell& after);

}  // namespace shmcheck::sim
