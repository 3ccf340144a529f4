// The constructors of datatypes. Each is a list of runs of older types, which a builder flattens.
#include <algorithm>

#include "shmcheck/impl/mpi/datatype.hpp"
#include "shmcheck/impl/mpi/objects.hpp"

namespace shmcheck::mpi {
namespace {

/// About 700 MB of blocks.
constexpr std::size_t most_blocks = 1U << 24;

/// `left + right * times`.
MPI_Aint scaled_sum(MPI_Aint left, MPI_Aint right, MPI_Aint times = 1) {
  MPI_Aint result = 0;
  require(!__builtin_mul_overflow(right, times, &result) && !__builtin_add_overflow(left, result, &result),
          MPI_ERR_ARG, "the datatype needs more than 64 bits for an offset");
  return result;
}

class TypeBuilder {
 public:
  /// Without an old type, the runs may be of several.
  explicit TypeBuilder(const Datatype* old = nullptr) {
    if (old != nullptr) type_.predefined = old->predefined;
  }

  /// Adds `count` items of `old`, each `stride` bytes after the one before.
  void add(const Datatype& old, MPI_Aint displacement, MPI_Aint count, MPI_Aint stride) {
    require(count >= 0, MPI_ERR_COUNT, "a count or length is negative");
    if (count == 0 || (old.blocks.empty() && !old.is_resized)) return;
    type_.predefined =
        !has_bounds_ || type_.predefined == old.predefined ? old.predefined : MPI_DATATYPE_NULL;
    type_.alignment = std::max(type_.alignment, old.alignment);
    const MPI_Aint last = scaled_sum(displacement, stride, count - 1);
    widen(old.is_resized, scaled_sum(std::min(displacement, last), old.lower_bound),
          scaled_sum(scaled_sum(std::max(displacement, last), old.lower_bound), old.extent));
    if (old.blocks.empty()) return;
    const MPIX_Type_block& first = old.typed_blocks.front();
    if (old.typed_blocks.size() == 1 && first.bytes == stride) {
      append({scaled_sum(displacement, first.displacement), scaled_sum(0, stride, count), first.type});
      return;
    }
    require(static_cast<std::size_t>(count) <= (most_blocks - typed_blocks_.size()) / old.typed_blocks.size(),
            MPI_ERR_NO_MEM, "the datatype has more than 16,777,216 blocks");
    for (MPI_Aint item = 0; item < count; ++item) {
      for (const MPIX_Type_block& block : old.typed_blocks)
        append({scaled_sum(displacement + item * stride, block.displacement), block.bytes, block.type});
    }
  }
  void add(const Datatype& old, MPI_Aint displacement, MPI_Aint count) {
    add(old, displacement, count, old.extent);
  }

  /// Pads the extent as a compiler pads a struct.
  void align() {
    if (!type_.is_resized)
      upper_bound_ = scaled_sum(upper_bound_, (type_.lower_bound - upper_bound_) & (type_.alignment - 1));
  }

  DerivedType finish() {
    type_.extent = scaled_sum(upper_bound_, type_.lower_bound, -1);
    const std::optional<Layout::Reach> reach = Layout{blocks_, 0, 1}.reach();
    require(reach.has_value(), MPI_ERR_ARG, "the datatype needs more than 64 bits for its size");
    type_.reach = *reach;
    return {type_, std::move(typed_blocks_), std::move(blocks_)};
  }

 private:
  /// Bounds that were set by resizing replace all others.
  void widen(bool is_resized, MPI_Aint lower, MPI_Aint upper) {
    if (type_.is_resized && !is_resized) return;
    const bool is_first = !std::exchange(has_bounds_, true) || is_resized != type_.is_resized;
    type_.is_resized = is_resized;
    type_.lower_bound = is_first ? lower : std::min(lower, type_.lower_bound);
    upper_bound_ = is_first ? upper : std::max(upper, upper_bound_);
  }

  void append(const MPIX_Type_block& block) {
    const bool touches =
        !blocks_.empty() && scaled_sum(blocks_.back().offset, blocks_.back().bytes) == block.displacement;
    if (touches) {
      blocks_.back().bytes = scaled_sum(blocks_.back().bytes, block.bytes);
    } else {
      blocks_.push_back({block.displacement, block.bytes});
    }
    if (touches && typed_blocks_.back().type == block.type) {
      typed_blocks_.back().bytes += block.bytes;
    } else {
      require(typed_blocks_.size() < most_blocks, MPI_ERR_NO_MEM,
              "the datatype has more than 16,777,216 blocks");
      typed_blocks_.push_back(block);
    }
  }

  Datatype type_;
  std::vector<MPIX_Type_block> typed_blocks_;
  std::vector<Block> blocks_;
  MPI_Aint upper_bound_ = 0;
  bool has_bounds_ = false;
};

DerivedType repeated(const Datatype& old, MPI_Aint displacement, MPI_Aint count, MPI_Aint stride) {
  TypeBuilder builder(&old);
  builder.add(old, displacement, count, stride);
  return builder.finish();
}

DerivedType resized(DerivedType type, MPI_Aint lower_bound, MPI_Aint extent) {
  scaled_sum(lower_bound, extent);
  type.lower_bound = lower_bound;
  type.extent = extent;
  type.is_resized = true;
  type.is_committed = false;
  return type;
}

/// What a constructor was given besides its types. The arrays are read only once the type has been made.
struct Arguments {
  template <class T>
  struct Array {
    const T* values;
    int count = 1;
  };

  int combiner;
  std::initializer_list<Array<int>> integers;
  std::initializer_list<Array<MPI_Aint>> addresses;
};

MPI_Datatype add_type(DerivedType type, const Arguments& given, std::span<const MPI_Datatype> olds) {
  Recipe recipe{given.combiner};
  for (const auto& [values, count] : given.integers)
    recipe.integers.insert(recipe.integers.end(), values, values + count);
  for (const auto& [values, count] : given.addresses)
    recipe.addresses.insert(recipe.addresses.end(), values, values + count);
  for (const MPI_Datatype old : olds) recipe.types.push_back(DerivedType::copy_of(old));
  type.recipe = std::make_shared<const Recipe>(std::move(recipe));
  return datatypes.add(std::move(type));
}

int derive(const char* name, const Arguments& given, MPI_Datatype old, MPI_Datatype* made,
           Callback<DerivedType(const DerivedType&)> make) {
  return call(name, [&] {
    MPI_Datatype& handle = pointee(made);
    handle = add_type(make(DerivedType::copy_of(old)), given, {&old, 1});
  });
}

/// Without `lengths`, every run has `length` items. Displacements of type `int` count items, the others
/// bytes.
template <class Displacement>
DerivedType indexed(const Datatype& old, std::span<const Displacement> displacements, const int* lengths,
                    int length) {
  TypeBuilder builder(&old);
  const MPI_Aint unit = std::is_same_v<Displacement, int> ? old.extent : 1;
  for (std::size_t run = 0; run < displacements.size(); ++run)
    builder.add(old, scaled_sum(0, displacements[run], unit), lengths != nullptr ? lengths[run] : length);
  return builder.finish();
}

}  // namespace

SHMCHECK_MPI_CALL(Type_contiguous)
int PMPI_Type_contiguous(int count, MPI_Datatype old, MPI_Datatype* made) {
  return derive(__func__, {MPI_COMBINER_CONTIGUOUS, {{&count}}}, old, made,
                [&](const Datatype& item) { return repeated(item, 0, count, item.extent); });
}

SHMCHECK_MPI_CALL(Type_vector)
int PMPI_Type_vector(int count, int length, int stride, MPI_Datatype old, MPI_Datatype* made) {
  return derive(__func__, {MPI_COMBINER_VECTOR, {{&count}, {&length}, {&stride}}}, old, made,
                [&](const Datatype& item) {
                  return repeated(repeated(item, 0, length, item.extent), 0, count,
                                  scaled_sum(0, stride, item.extent));
                });
}

SHMCHECK_MPI_CALL(Type_create_hvector)
int PMPI_Type_create_hvector(int count, int length, MPI_Aint stride, MPI_Datatype old, MPI_Datatype* made) {
  return derive(__func__, {MPI_COMBINER_HVECTOR, {{&count}, {&length}}, {{&stride}}}, old, made,
                [&](const Datatype& item) {
                  return repeated(repeated(item, 0, length, item.extent), 0, count, stride);
                });
}

SHMCHECK_MPI_CALL(Type_indexed)
int PMPI_Type_indexed(int count, const int lengths[], const int displacements[], MPI_Datatype old,
                      MPI_Datatype* made) {
  return derive(__func__, {MPI_COMBINER_INDEXED, {{&count}, {lengths, count}, {displacements, count}}}, old,
                made, [&](const Datatype& item) {
                  return indexed(item, array_of(displacements, count), array_of(lengths, count).data(), 0);
                });
}

SHMCHECK_MPI_CALL(Type_create_hindexed)
int PMPI_Type_create_hindexed(int count, const int lengths[], const MPI_Aint displacements[],
                              MPI_Datatype old, MPI_Datatype* made) {
  return derive(__func__, {MPI_COMBINER_HINDEXED, {{&count}, {lengths, count}}, {{displacements, count}}},
                old, made, [&](const Datatype& item) {
                  return indexed(item, array_of(displacements, count), array_of(lengths, count).data(), 0);
                });
}

SHMCHECK_MPI_CALL(Type_create_indexed_block)
int PMPI_Type_create_indexed_block(int count, int length, const int displacements[], MPI_Datatype old,
                                   MPI_Datatype* made) {
  return derive(
      __func__, {MPI_COMBINER_INDEXED_BLOCK, {{&count}, {&length}, {displacements, count}}}, old, made,
      [&](const Datatype& item) { return indexed(item, array_of(displacements, count), nullptr, length); });
}

SHMCHECK_MPI_CALL(Type_create_hindexed_block)
int PMPI_Type_create_hindexed_block(int count, int length, const MPI_Aint displacements[], MPI_Datatype old,
                                    MPI_Datatype* made) {
  return derive(
      __func__, {MPI_COMBINER_HINDEXED_BLOCK, {{&count}, {&length}}, {{displacements, count}}}, old, made,
      [&](const Datatype& item) { return indexed(item, array_of(displacements, count), nullptr, length); });
}

SHMCHECK_MPI_CALL(Type_create_struct)
int PMPI_Type_create_struct(int count, const int lengths[], const MPI_Aint displacements[],
                            const MPI_Datatype types[], MPI_Datatype* made) {
  return call(__func__, [&] {
    MPI_Datatype& handle = pointee(made);
    TypeBuilder builder;
    for (std::size_t run = 0; run < array_of(types, count).size(); ++run)
      builder.add(datatype_of(types[run]), array_of(displacements, count)[run],
                  array_of(lengths, count)[run]);
    builder.align();
    handle = add_type(builder.finish(),
                      {MPI_COMBINER_STRUCT, {{&count}, {lengths, count}}, {{displacements, count}}},
                      array_of(types, count));
  });
}

SHMCHECK_MPI_CALL(Type_create_subarray)
int PMPI_Type_create_subarray(int dimensions, const int sizes[], const int subsizes[], const int starts[],
                              int order, MPI_Datatype old, MPI_Datatype* made) {
  return derive(
      __func__,
      {MPI_COMBINER_SUBARRAY,
       {{&dimensions}, {sizes, dimensions}, {subsizes, dimensions}, {starts, dimensions}, {&order}}},
      old, made, [&](DerivedType part) {
        require(dimensions > 0, MPI_ERR_DIMS, "an array needs a dimension");
        require(order == MPI_ORDER_C || order == MPI_ORDER_FORTRAN, MPI_ERR_ARG,
                "the order is neither C's nor Fortran's");
        for (int step = 0; step < dimensions; ++step) {
          const int dimension = order == MPI_ORDER_C ? dimensions - 1 - step : step;
          const int size = array_of(sizes, dimensions)[dimension];
          const int subsize = array_of(subsizes, dimensions)[dimension];
          const int start = array_of(starts, dimensions)[dimension];
          require(size > 0 && subsize >= 0 && start >= 0 && start <= size - subsize, MPI_ERR_ARG,
                  "the subarray does not lie within the array");
          const MPI_Aint whole = scaled_sum(0, part.extent, size);
          part = resized(repeated(part, start * part.extent, subsize, part.extent), 0, whole);
        }
        return part;
      });
}

SHMCHECK_MPI_CALL(Type_create_resized)
int PMPI_Type_create_resized(MPI_Datatype old, MPI_Aint lower_bound, MPI_Aint extent, MPI_Datatype* made) {
  return derive(__func__, {MPI_COMBINER_RESIZED, {}, {{&lower_bound}, {&extent}}}, old, made,
                [&](const DerivedType& item) { return resized(item, lower_bound, extent); });
}

SHMCHECK_MPI_CALL(Type_dup)
int PMPI_Type_dup(MPI_Datatype old, MPI_Datatype* made) {
  const int code =
      derive(__func__, {MPI_COMBINER_DUP}, old, made, [](const DerivedType& item) { return item; });
  return code != MPI_SUCCESS ? code : call(__func__, [&] { copy_attributes(old, *made); });
}

}  // namespace shmcheck::mpi
