// The calls that ask about a datatype, or count its items in a message.
#include <algorithm>
#include <climits>

#include "shmcheck/impl/mpi/datatype.hpp"

namespace shmcheck::mpi {
namespace {

int narrowed(MPI_Count count) { return count > INT_MAX ? MPI_UNDEFINED : static_cast<int>(count); }

template <class Number>
int get_extent(const char* name, MPI_Datatype type, bool is_true, Number* lower_bound, Number* extent) {
  return call(name, [&] {
    const Datatype& found = datatype_of(type);
    std::tie(pointee(lower_bound), pointee(extent)) =
        is_true ? std::pair(found.reach.begin, found.reach.end - found.reach.begin)
                : std::pair(found.lower_bound, found.extent);
  });
}

/// Null for a predefined type.
const Recipe* recipe_of(MPI_Datatype type) {
  return datatypes.is_predefined(type) ? nullptr : datatypes[type].recipe.get();
}

MPI_Count bytes_received(const MPI_Status* status) {
  require(status != MPI_STATUS_IGNORE, MPI_ERR_ARG, "the status is MPI_STATUS_IGNORE");
  return pointee(status).private_bytes;
}

/// How many basic values fill the first `bytes` bytes of one item; `MPI_UNDEFINED` if they end inside one.
MPI_Count values_in(const Datatype& type, MPI_Count bytes) {
  MPI_Count values = 0;
  for (const MPIX_Type_block& block : type.typed_blocks) {
    const MPI_Count taken = std::min<MPI_Count>(bytes, block.bytes);
    const MPI_Count value_bytes = datatype_of(block.type).extent;
    if (taken % value_bytes != 0) return MPI_UNDEFINED;
    values += taken / value_bytes;
    bytes -= taken;
  }
  return values;
}

MPI_Count values_received(const MPI_Status* status, MPI_Datatype handle) {
  const MPI_Count bytes = bytes_received(status);
  const Datatype& type = datatype_of(handle);
  const MPI_Count item_bytes = std::max<MPI_Count>(type.reach.bytes, 1);
  const MPI_Count rest = values_in(type, bytes % item_bytes);
  return rest == MPI_UNDEFINED ? rest : bytes / item_bytes * values_in(type, item_bytes) + rest;
}

}  // namespace

SHMCHECK_MPI_CALL(Type_size)
int PMPI_Type_size(MPI_Datatype type, int* size) {
  return call(__func__, [&] { pointee(size) = narrowed(datatype_of(type).reach.bytes); });
}

SHMCHECK_MPI_CALL(Type_size_x)
int PMPI_Type_size_x(MPI_Datatype type, MPI_Count* size) {
  return call(__func__, [&] { pointee(size) = datatype_of(type).reach.bytes; });
}

SHMCHECK_MPI_CALL(Type_get_extent)
int PMPI_Type_get_extent(MPI_Datatype type, MPI_Aint* lower_bound, MPI_Aint* extent) {
  return get_extent(__func__, type, false, lower_bound, extent);
}

SHMCHECK_MPI_CALL(Type_get_extent_x)
int PMPI_Type_get_extent_x(MPI_Datatype type, MPI_Count* lower_bound, MPI_Count* extent) {
  return get_extent(__func__, type, false, lower_bound, extent);
}

SHMCHECK_MPI_CALL(Type_get_true_extent)
int PMPI_Type_get_true_extent(MPI_Datatype type, MPI_Aint* lower_bound, MPI_Aint* extent) {
  return get_extent(__func__, type, true, lower_bound, extent);
}

SHMCHECK_MPI_CALL(Type_get_true_extent_x)
int PMPI_Type_get_true_extent_x(MPI_Datatype type, MPI_Count* lower_bound, MPI_Count* extent) {
  return get_extent(__func__, type, true, lower_bound, extent);
}

SHMCHECK_MPI_CALL(Type_get_envelope)
int PMPI_Type_get_envelope(MPI_Datatype type, int* integers, int* addresses, int* types, int* combiner) {
  return call(__func__, [&] {
    const Recipe named{MPI_COMBINER_NAMED};
    const Recipe& recipe = recipe_of(type) != nullptr ? *recipe_of(type) : named;
    std::tie(pointee(integers), pointee(addresses), pointee(types), pointee(combiner)) =
        std::tuple(narrowed(std::ssize(recipe.integers)), narrowed(std::ssize(recipe.addresses)),
                   narrowed(std::ssize(recipe.types)), recipe.combiner);
  });
}

SHMCHECK_MPI_CALL(Type_get_contents)
int PMPI_Type_get_contents(MPI_Datatype type, int integer_room, int address_room, int type_room,
                           int integers[], MPI_Aint addresses[], MPI_Datatype types[]) {
  return call(__func__, [&] {
    const Recipe* recipe = recipe_of(type);
    require(recipe != nullptr, MPI_ERR_TYPE, "a predefined datatype has no contents");
    require(array_of(integers, integer_room).size() >= recipe->integers.size() &&
                array_of(addresses, address_room).size() >= recipe->addresses.size() &&
                array_of(types, type_room).size() >= recipe->types.size(),
            MPI_ERR_ARG, "an array is too short for the contents");
    std::ranges::copy(recipe->integers, integers);
    std::ranges::copy(recipe->addresses, addresses);
    std::ranges::transform(recipe->types, types, [](const DerivedType& old) {
      return old.recipe ? datatypes.add(old) : old.predefined;
    });
  });
}

SHMCHECK_MPI_CALL(Type_match_size)
int PMPI_Type_match_size(int kind, int size, MPI_Datatype* type) {
  return call(__func__, [&] {
    constexpr std::pair<int, MPI_Datatype> candidates[]{{MPI_TYPECLASS_INTEGER, MPI_INT8_T},
                                                        {MPI_TYPECLASS_INTEGER, MPI_SHORT},
                                                        {MPI_TYPECLASS_INTEGER, MPI_INT},
                                                        {MPI_TYPECLASS_INTEGER, MPI_LONG},
                                                        {MPI_TYPECLASS_REAL, MPI_FLOAT},
                                                        {MPI_TYPECLASS_REAL, MPI_DOUBLE},
                                                        {MPI_TYPECLASS_REAL, MPI_LONG_DOUBLE},
                                                        {MPI_TYPECLASS_COMPLEX, MPI_C_FLOAT_COMPLEX},
                                                        {MPI_TYPECLASS_COMPLEX, MPI_C_DOUBLE_COMPLEX},
                                                        {MPI_TYPECLASS_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX}};
    for (const auto& [its_kind, candidate] : candidates) {
      if (its_kind == kind && datatype_of(candidate).extent == size) return void(pointee(type) = candidate);
    }
    fail(MPI_ERR_ARG, "no datatype of that class has that size");
  });
}

SHMCHECK_MPI_CALL(Get_count)
int PMPI_Get_count(const MPI_Status* status, MPI_Datatype type, int* count) {
  return call(__func__, [&] {
    const MPI_Count bytes = bytes_received(status);
    const MPI_Count item_bytes = datatype_of(type).reach.bytes;
    const bool is_whole = bytes == 0 || (item_bytes != 0 && bytes % item_bytes == 0);
    pointee(count) = is_whole ? narrowed(bytes / std::max<MPI_Count>(item_bytes, 1)) : MPI_UNDEFINED;
  });
}

SHMCHECK_MPI_CALL(Get_elements)
int PMPI_Get_elements(const MPI_Status* status, MPI_Datatype type, int* count) {
  return call(__func__, [&] { pointee(count) = narrowed(values_received(status, type)); });
}

SHMCHECK_MPI_CALL(Get_elements_x)
int PMPI_Get_elements_x(const MPI_Status* status, MPI_Datatype type, MPI_Count* count) {
  return call(__func__, [&] { pointee(count) = values_received(status, type); });
}

}  // namespace shmcheck::mpi
