// Checks the accesses of the program and of its MPI calls for races, by the rules of model/rma/access.hpp.
#pragma once

#include "shmcheck/sim/api/mappings.hpp"
#include "shmcheck/sim/models/mpi/buffers.hpp"

namespace shmcheck::sim::mpi {

/// Makes the engine report the process's accesses to the monitor, with those to its stack from `address` up.
void watch_memory(std::uint64_t address);

/// The transfer of the open call (the MPI call that the thread is in), made on first use.
Transfer& own_transfer();

/// The open call uses the first `bytes` bytes of a buffer until its transfer is complete at the origin.
void use_buffer(const void* buffer, const Items& items, std::int64_t bytes, Use use);
/// As above, for a whole buffer. False if the count or type is invalid, which refuses the call.
bool use_buffer(const void* buffer, MPI_Count count, MPI_Datatype type, Use use);

/// Checks and records the open call's access to a target's window. `past` is the access's vector clock.
void use_target(Bytes bytes, model::rma::Access access, const Clock& past);

/// The open call frees or detaches these bytes, which counts as a store.
void give_up_memory(Bytes bytes);

/// Marks the transfer's origin buffers as free for every access that this point happens before.
void release_buffers(Transfer& transfer);

/// Complete a transfer as part of the open call. Both do nothing the second time.
void complete_at_origin(Transfer& transfer);
void complete_at_target(Transfer& transfer);

/// Marks the transfer as complete from the start, so that it races with nothing.
void cancel(Transfer& transfer);

[[noreturn]] void end_with_rma_race(const model::rma::Race& race, const model::rma::Access& later);

}  // namespace shmcheck::sim::mpi
