// The bytes that a count and a datatype stand for.
#pragma once

#include "shmcheck/sim/base/function_ref.hpp"
#include "shmcheck/sim/models/mpi/state.hpp"

namespace shmcheck::sim::mpi {

struct Items {
  const Datatype* type = nullptr;
  std::int64_t count = 0;

  std::int64_t bytes() const { return type->bytes * count; }
};

/// Null unless it is a committed type.
const Datatype* find_type(MPI_Datatype handle);

/// Refuses the call, and returns nothing, if the count or the type is invalid.
std::optional<Items> items_of(MPI_Count count, MPI_Datatype type);

/// Visits the blocks that hold the first `bytes` bytes, in the order of the type map.
void for_each_block(const Items& items, std::int64_t bytes, FunctionRef<void(const Datatype::Block&)> visit);

/// The displacements of the lowest byte and of the end of the highest. `items` must not be empty.
std::pair<std::int64_t, std::int64_t> reach_of(const Items& items);

/// Whether the basic types agree as far as both go. `MPI_BYTE` agrees with all.
bool have_same_signature(const Items& one, const Items& other);

}  // namespace shmcheck::sim::mpi
