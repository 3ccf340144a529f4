// Datatypes, flattened into blocks when they are made, and the buffers that they describe.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "shmcheck/impl/mpi/table.hpp"
#include "shmcheck/impl/window/elements.hpp"
#include "shmcheck/impl/window/layout.hpp"

namespace shmcheck::mpi {

struct Datatype {
  std::span<const MPIX_Type_block> typed_blocks;
  /// The same bytes, with neighbours joined whatever their types.
  std::span<const Block> blocks;
  /// The size and the true bounds.
  Layout::Reach reach;
  MPI_Aint lower_bound = 0;
  MPI_Aint extent = 0;
  MPI_Aint alignment = 1;
  /// The bounds were set by resizing it or a part of it.
  bool is_resized = false;
  /// The predefined type that all of it is made of, or null.
  MPI_Datatype predefined = MPI_DATATYPE_NULL;
  bool is_committed = false;
};

/// Owns its blocks, which stay in place when it is moved.
class DerivedType : public Datatype {
 public:
  DerivedType(const Datatype& type, std::vector<MPIX_Type_block> typed, std::vector<Block> joined)
      : Datatype(type), typed_(std::move(typed)), joined_(std::move(joined)) {
    typed_blocks = typed_;
    blocks = joined_;
  }
  explicit DerivedType(const Datatype& type)
      : DerivedType(type, {type.typed_blocks.begin(), type.typed_blocks.end()},
                    {type.blocks.begin(), type.blocks.end()}) {}
  DerivedType(DerivedType&&) = default;
  DerivedType& operator=(DerivedType&&) = default;

 private:
  std::vector<MPIX_Type_block> typed_;
  std::vector<Block> joined_;
};

/// The predefined ones are not in it, so that using one allocates nothing.
extern Table<DerivedType> datatypes;

const Datatype& datatype_of(MPI_Datatype handle);
/// The type must be committed.
Layout layout_of(MPI_Count count, MPI_Datatype type);
Source source_of(const void* buffer, MPI_Count count, MPI_Datatype type);
Sink sink_of(void* buffer, MPI_Count count, MPI_Datatype type);
inline std::size_t bytes_in(const Layout& layout) { return layout.reach()->bytes; }

/// Fails unless the type is made of one predefined type.
Element element_of(MPI_Datatype type);

/// Empty unless it is predefined.
inline std::optional<Operator> operator_of(MPI_Op op) {
  static_assert(MPI_NO_OP - MPI_MAX == static_cast<int>(Operator::None));
  if (op < MPI_MAX || op > MPI_NO_OP) return std::nullopt;
  return static_cast<Operator>(op - MPI_MAX);
}

}  // namespace shmcheck::mpi
