// Puts the accesses of the program and of its MPI calls to the rules of model/rma/access.hpp.
#pragma once

#include "shmcheck/sim/api/mappings.hpp"
#include "shmcheck/sim/models/mpi/buffers.hpp"

namespace shmcheck::sim::mpi {

/// From now on the monitor hears of the process's accesses, also of those to its stack from `address` up.
void watch_memory(std::uint64_t address);

/// The open call's transfer, which is made on first use.
Transfer& own_transfer();

/// The open call uses the first `bytes` bytes of a buffer until its transfer is complete at the origin.
void use_buffer(const void* buffer, const Items& items, std::int64_t bytes, Use use);
/// The same for all of a buffer; false if the call is refused.
bool use_buffer(const void* buffer, MPI_Count count, MPI_Datatype type, Use use);

/// The open call's transfer accesses a window, after all that `past` knows.
void use_target(Bytes bytes, model::rma::Access access, const Clock& past);

/// The open call takes these bytes away, which counts as a store.
void give_up_memory(Bytes bytes);

/// From now on its buffers are free for whoever comes after the running thread.
void release_buffers(Transfer& transfer);

/// In the open call. Both do nothing the second time.
void complete_at_origin(Transfer& transfer);
void complete_at_target(Transfer& transfer);

/// The transfer races with nothing.
void cancel(Transfer& transfer);

[[noreturn]] void end_with_rma_race(const model::rma::Race& race, const model::rma::Access& later);

}  // namespace shmcheck::sim::mpi
