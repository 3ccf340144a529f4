// Whether the memory that a program gives to MPI is there, is of the right type, and lasts. No library could
// tell.
#pragma once

#include "shmcheck/sim/models/mpi/state.hpp"

namespace shmcheck::sim::mpi {

// These end the execution with a finding if the bytes are unreadable, or do not fit their variable or frame.
void check_readable(std::uint64_t address, std::uint64_t bytes);
void check_within_variable(std::uint64_t address, std::uint64_t bytes);
void check_window_memory(const void* base, MPI_Aint size);
/// For the first `bytes` bytes of the items. Their basic types must be those of the variable too.
void check_buffer(std::uint64_t buffer, const Items& items, std::int64_t bytes);

/// Called when the running thread frees or unmaps memory, to find windows that lose theirs.
void note_freed_memory(Bytes freed, std::string_view operation);

}  // namespace shmcheck::sim::mpi
