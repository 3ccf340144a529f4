// Each thread's clock of MPI's ordering. MPI calls join clocks as the standard says; what the program
// itself does to synchronise, with atomics, mutexes and the like, is taken from the graph.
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

/// What an MPI call hands to another process.
struct Notice {
  Moment moment;
  StepMark step = none;
};

/// The running thread's.
Clock& own_clock();
Stamp now();

/// Brings the running thread's clock up to its first `events` events, which it ran outside MPI calls.
void catch_up(std::uint32_t events);
/// The events since the last `catch_up` were the MPI library's.
void skip_library_events();

/// What the running thread has done so far. What it does next is not part of it.
Moment publish();

/// For the strict rules: the process's stores reach its windows, and the others' updates reach it.
void export_stores();
void import_updates();
/// The clock of the process's last import; null unless the rules are strict.
const Clock* last_import();

}  // namespace shmcheck::sim::mpi
