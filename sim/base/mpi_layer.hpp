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

/// The calls that the monitor may put off, and make later.
enum class Deferrable : std::uint8_t {
  Lock,
  Start,
  Put,
  Get,
  Accumulate,
  GetAccumulate,
  FetchAndOp,
  CompareAndSwap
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
  /// Where among those of an intercommunicator its second group begins; otherwise 0.
  std::uint64_t (*second_group)(MPI_Comm communicator);

  // Unlike those above, these may wait.
  void (*lock_library)();
  void (*unlock_library)();
  /// For a start, the epoch that was opened on the empty group in its place is closed first.
  void (*make_deferred)(Deferrable call, const std::uint64_t* arguments);
};

}  // namespace shmcheck::sim::mpi

extern "C" {
/// The monitor may change `arguments` before the MPI call gets them. The caller's frames lie above `frame`.
void __shmcheck_mpi_enter(const char* name, std::uint64_t* arguments,
                          const shmcheck::sim::mpi::Queries* queries, const void* frame);
void __shmcheck_mpi_leave(int code);
// The members of `MPIX_Tool`.
int __shmcheck_mpi_choose(MPIX_Question question, int answers);
void __shmcheck_mpi_end_wait();
void __shmcheck_mpi_miss_call(const char* name);
}
