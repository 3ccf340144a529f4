// The bytes that a count and a datatype stand for.
#pragma once

#include "shmcheck/sim/base/function_ref.hpp"
#include "shmcheck/sim/models/mpi/state.hpp"

namespace shmcheck::sim::mpi {

/// Null unless it is a committed type.
const Datatype* find_type(MPI_Datatype handle);

/// Refuses the call, and returns nothing, if the count or the type is invalid.
std::optional<Items> items_of(MPI_Count count, MPI_Datatype type);

/// Visits the blocks that hold the first `bytes` bytes, in the order of the type map.
void for_each_block(const Items& items, std::int64_t bytes, FunctionRef<void(const Datatype::Block&)> visit);

/// The displacements of the lowest byte and of the end of the highest. `items` must not be empty.
std::pair<std::int64_t, std::int64_t> reach_of(const Items& items);

inline bool is_untyped(MPI_Datatype basic) { return basic == MPI_BYTE || basic == MPI_PACKED; }

/// Whether the basic types agree as far as both go. `MPI_BYTE` and `MPI_PACKED` agree with all.
bool have_same_signature(const Items& one, const Items& other);

/// Such as `MPI_INT`, for a basic type.
std::string_view name_of(MPI_Datatype basic);
/// Such as `12 bytes of MPI_INT`.
std::string_view name_of(const Items& items);

}  // namespace shmcheck::sim::mpi
