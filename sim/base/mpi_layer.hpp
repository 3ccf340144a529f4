// The interface between the MPI monitor and the wrappers of MPI calls in toolchain/library/mpi_layer.cc.
#pragma once

#include <mpi.h>

#include <cstdint>

namespace shmcheck::sim::mpi {

struct TypeFacts {
  const MPIX_Type_block* blocks;
  MPI_Aint block_count;
  MPI_Aint extent;
  MPI_Datatype element;
  int is_committed;
};

/// Functions in the program that query its MPI library. Only `describe_type` accepts an invalid handle.
struct Queries {
  std::uint64_t (*describe_type)(MPI_Datatype type, TypeFacts* facts);
  /// These give the members' ranks in `MPI_COMM_WORLD`, and return their number.
  std::uint64_t (*group_members)(MPI_Group group, int* ranks);
  std::uint64_t (*communicator_members)(MPI_Comm communicator, int* ranks);
  /// The address of a member's memory in the calling process, or 0.
  std::uint64_t (*window_memory)(MPI_Win window, int rank);
  std::uint64_t (*has_hint)(MPI_Info info, const char* key, const char* value);
};

}  // namespace shmcheck::sim::mpi

extern "C" {
/// The monitor may change `arguments` before the MPI call gets them. The caller's frames lie above `frame`.
void __shmcheck_mpi_enter(const char* name, std::uint64_t* arguments,
                          const shmcheck::sim::mpi::Queries* queries, const void* frame);
void __shmcheck_mpi_leave(int code);
}
