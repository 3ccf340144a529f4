// The monitor of MPI programs, as the rest of the simulator sees it. docs/checking-mpi.md gives its rules.
//
// It hears of each MPI call from the layer that `shmcheck cc` links in, and of the program's own accesses
// from the engine, before they are checked for data races. Its only events are choices (liberties.hpp).
#pragma once

#include <cstdint>
#include <string_view>

#include "shmcheck/sim/api/mappings.hpp"
#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim::mpi {

void add_imports(Imports& imports);

// The callbacks of the same names in `Models` (api/models.hpp).
void judge_plain_access(std::uint64_t address, std::uint64_t size, Use use, std::string_view operation);
void judge_atomic_access(std::uint64_t identity, std::uint64_t size, Use use);
void judge_free(std::uint64_t address, std::uint64_t size, std::string_view operation);
/// Takes from the graph all that the threads' clocks still need of it.
void catch_up_all();

/// Called when a rank exits with status 0, to report a missing MPI_Finalize.
void judge_exit();

/// The job is being aborted. Ends the execution if that is MPI's answer to a wrong call.
void judge_abort(int code, std::string_view message);

}  // namespace shmcheck::sim::mpi
