// Each thread's vector clock for the happens-before order that MPI guarantees. MPI calls join clocks as the
// standard says; the program's own synchronisation (atomics, mutexes) is taken from the graph.
#pragma once

#include "shmcheck/model/rma/clock.hpp"
#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/monitor.hpp"
#include "shmcheck/sim/api/threads.hpp"
#include "shmcheck/sim/models/mpi/pool.hpp"

namespace shmcheck::sim::mpi {

using model::none;
using model::rma::Clock;
using model::rma::Stamp;
using Moment = std::shared_ptr<const Clock>;

/// What an MPI call passes to another process: a snapshot of the caller's vector clock, and the call's step.
struct Notice {
  Moment moment;
  StepMark step = none;
};

Clock& own_clock();
Stamp now();

/// Brings the running thread's clock up to its first `events` events, which it ran outside MPI calls.
void catch_up(std::uint32_t events);
/// Makes `catch_up` skip the events since its last call: they are the MPI library's, and order nothing.
void skip_library_events();

/// How many of the events that `catch_up` has seen of the running thread were accesses, other than to the
/// clock.
std::uint32_t own_access_count();

/// Takes a snapshot of the running thread's clock and then ticks it, so that later accesses are not included.
Moment publish();

/// Under `--strict-rma`: copy the process's stores to the public window, and others' updates from it.
void export_stores();
void import_updates();
/// The clock at the process's last `import_updates`; null without `--strict-rma`.
const Clock* last_import();

}  // namespace shmcheck::sim::mpi
