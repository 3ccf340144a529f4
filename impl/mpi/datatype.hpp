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

struct Recipe;

/// Its copies share its blocks, so they are cheap, and a call that goes on can keep a type that is freed.
class DerivedType : public Datatype {
 public:
  DerivedType(const Datatype& type, std::vector<MPIX_Type_block> typed, std::vector<Block> joined)
      : Datatype(type),
        storage_(std::make_shared<const Storage>(Storage{std::move(typed), std::move(joined)})) {
    typed_blocks = storage_->typed;
    blocks = storage_->joined;
  }
  /// A copy of any type. One of a predefined type has no recipe.
  static DerivedType copy_of(MPI_Datatype handle);

  std::shared_ptr<const Recipe> recipe;

 private:
  struct Storage {
    std::vector<MPIX_Type_block> typed;
    std::vector<Block> joined;
  };

  explicit DerivedType(const Datatype& type) : Datatype(type) {}

  std::shared_ptr<const Storage> storage_;
};

/// The arguments of a type's constructor, as `MPI_Type_get_contents` gives them.
struct Recipe {
  int combiner;
  std::vector<int> integers;
  std::vector<MPI_Aint> addresses;
  std::vector<DerivedType> types;
};

/// The predefined ones are not in it, so that using one allocates nothing.
extern Table<DerivedType> datatypes;

const Datatype& datatype_of(MPI_Datatype handle);
/// Without the `MPI_`.
const char* predefined_name(MPI_Datatype handle);
/// The type must be committed.
Layout layout_of(MPI_Count count, MPI_Datatype type);
Source source_of(const void* buffer, MPI_Count count, MPI_Datatype type);
Sink sink_of(void* buffer, MPI_Count count, MPI_Datatype type);
inline std::size_t bytes_in(const Layout& layout) { return layout.reach()->bytes; }

/// `memory`, moved on by some bytes. Addresses are numbers here, since the base may be `MPI_BOTTOM`.
template <class Memory>
Memory shifted(Memory memory, std::int64_t bytes) {
  memory.base = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(memory.base) + bytes);
  return memory;
}

inline Source as_source(const Sink& sink) { return {sink.base, sink.layout}; }

/// Fails unless the type is made of one predefined type.
Element element_of(MPI_Datatype type);

/// Empty unless it is predefined.
inline std::optional<Operator> operator_of(MPI_Op op) {
  static_assert(MPI_NO_OP - MPI_MAX == static_cast<int>(Operator::None));
  if (op < MPI_MAX || op > MPI_NO_OP) return std::nullopt;
  return static_cast<Operator>(op - MPI_MAX);
}

}  // namespace shmcheck::mpi
