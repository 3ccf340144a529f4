// The program's variables at an address, and their types, from its symbols and its debug information.
#pragma once

#include "shmcheck/sim/models/mpi/c_types.hpp"
#include "shmcheck/sim/models/mpi/pool.hpp"

namespace shmcheck::sim::mpi {

struct Storage {
  struct Variable {
    std::uint64_t begin;
    std::uint64_t end;
    /// Null if it is not known.
    const CType* type;
  };

  /// Those of different scopes may share their place.
  Vector<Variable> variables;
  /// 0 unless the address is in a known frame of the caller's stack.
  std::uint64_t frame_end = 0;

  /// How far a variable at the address can reach; 0 if that is not known.
  std::uint64_t end() const;
  /// Empty if some variable could hold such values in these bytes. Otherwise the name of a type that is
  /// there.
  std::string_view other_type(std::uint64_t address, std::uint64_t bytes, Scalar wanted) const;
};

Storage storage_at(std::uint64_t address);

/// Whether the address is on the caller's stack, below the frame that has made the open call.
bool is_in_dead_frame(std::uint64_t address);

}  // namespace shmcheck::sim::mpi
