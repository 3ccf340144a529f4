// Whether the memory that a program gives to MPI is there, and for long enough. No library could tell.
#pragma once

#include "shmcheck/sim/models/mpi/state.hpp"

namespace shmcheck::sim::mpi {

/// What a contiguous block must stay within. A derived type may span neighbouring variables of a frame.
enum class Bound : std::uint8_t { Variable, Frame };

// These two end the execution with a finding if the bytes are unreadable or overrun their variable or frame.
void check_window_memory(const void* base, MPI_Aint size);
void check_extent(std::uint64_t address, std::uint64_t bytes, Bound bound);

/// Whether the address is on the caller's stack, below the frame that has made the open call.
bool is_in_dead_frame(std::uint64_t address);

/// Called when the running thread frees or unmaps memory, to find windows that lose theirs.
void note_freed_memory(Bytes freed, std::string_view operation);

}  // namespace shmcheck::sim::mpi
