// Whether the memory that a program gives to MPI is there, and for long enough. No library could tell.
#pragma once

#include "shmcheck/sim/models/mpi/state.hpp"

namespace shmcheck::sim::mpi {

/// What bytes that lie side by side cannot leave. A derived type may join neighbouring variables.
enum class Bound : std::uint8_t { Variable, Frame };

// These two end the execution if the open call is given bytes that it must not have.
void check_window_memory(const void* base, MPI_Aint size);
void check_extent(std::uint64_t address, std::uint64_t bytes, Bound bound);

/// Whether the address is on the caller's stack, below the frame that has made the open call.
bool is_in_dead_frame(std::uint64_t address);

/// The running thread gives these identities back to the heap or the kernel.
void note_freed_memory(Bytes freed, std::string_view operation);

}  // namespace shmcheck::sim::mpi
