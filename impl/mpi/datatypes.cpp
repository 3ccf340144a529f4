// The predefined datatypes, and the calls that commit or free any datatype.
#include <array>
#include <climits>

#include "shmcheck/impl/mpi/datatype.hpp"
#include "shmcheck/impl/mpi/objects.hpp"

namespace shmcheck::mpi {
namespace {

struct Predefined {
  const char* name;
  Element element;
  /// Of a pair: the type of its value.
  MPI_Datatype value = MPI_DATATYPE_NULL;
};

using enum Element;

static_assert(sizeof(long) == 8 && sizeof(wchar_t) == 4 && sizeof(bool) == 1);

/// In the order of their handles.
constexpr std::array<Predefined, MPI_PACKED - MPI_CHAR + 1> predefined_types{{
    {"CHAR", CHAR_MIN < 0 ? Int8 : Uint8},
    {"SIGNED_CHAR", Int8},
    {"UNSIGNED_CHAR", Uint8},
    {"BYTE", Byte},
    {"WCHAR", Int32},
    {"SHORT", Int16},
    {"UNSIGNED_SHORT", Uint16},
    {"INT", Int32},
    {"UNSIGNED", Uint32},
    {"LONG", Int64},
    {"UNSIGNED_LONG", Uint64},
    {"LONG_LONG_INT", Int64},
    {"UNSIGNED_LONG_LONG", Uint64},
    {"INT8_T", Int8},
    {"INT16_T", Int16},
    {"INT32_T", Int32},
    {"INT64_T", Int64},
    {"UINT8_T", Uint8},
    {"UINT16_T", Uint16},
    {"UINT32_T", Uint32},
    {"UINT64_T", Uint64},
    {"AINT", Int64},
    {"OFFSET", Int64},
    {"COUNT", Int64},
    {"C_BOOL", Bool},
    {"CXX_BOOL", Bool},
    {"FLOAT", Float},
    {"DOUBLE", Double},
    {"LONG_DOUBLE", LongDouble},
    {"C_FLOAT_COMPLEX", FloatComplex},
    {"C_DOUBLE_COMPLEX", DoubleComplex},
    {"C_LONG_DOUBLE_COMPLEX", LongDoubleComplex},
    {"CXX_FLOAT_COMPLEX", FloatComplex},
    {"CXX_DOUBLE_COMPLEX", DoubleComplex},
    {"CXX_LONG_DOUBLE_COMPLEX", LongDoubleComplex},
    {"FLOAT_INT", FloatLocated, MPI_FLOAT},
    {"DOUBLE_INT", DoubleLocated, MPI_DOUBLE},
    {"LONG_INT", LongLocated, MPI_LONG},
    {"2INT", IntLocated, MPI_INT},
    {"SHORT_INT", ShortLocated, MPI_SHORT},
    {"LONG_DOUBLE_INT", LongDoubleLocated, MPI_LONG_DOUBLE},
    {"PACKED", Byte},
}};

struct Described {
  std::array<MPIX_Type_block, 2> typed_blocks{};
  std::array<Block, 2> blocks{};
  /// Not committed until its first use.
  Datatype type;
};

constinit std::array<Described, predefined_types.size()> described_types;

[[gnu::noinline]] void describe(MPI_Datatype handle, Described& into) {
  const Predefined& row = predefined_types[handle - MPI_CHAR];
  const auto bytes = static_cast<MPI_Aint>(bytes_of(row.element));
  const bool is_complex = row.element >= FloatComplex && row.element <= LongDoubleComplex;
  into.typed_blocks = {{{0, bytes, handle}}};
  into.blocks = {{{0, bytes}}};
  Datatype& type = into.type;
  type = {.typed_blocks = std::span(into.typed_blocks).first(1),
          .blocks = std::span(into.blocks).first(1),
          .reach = {bytes, 0, bytes},
          .extent = bytes,
          .alignment = is_complex ? bytes / 2 : bytes,
          .predefined = handle,
          .is_committed = true};
  if (row.value == MPI_DATATYPE_NULL) return;
  // As a struct of the value and an int.
  constexpr MPI_Aint int_bytes = sizeof(int);
  const MPI_Aint value_bytes = bytes - int_bytes;
  type.alignment = std::max(value_bytes, int_bytes);
  type.extent = 2 * type.alignment;
  type.reach.end = type.alignment + int_bytes;
  into.typed_blocks = {{{0, value_bytes, row.value}, {type.alignment, int_bytes, MPI_INT}}};
  type.typed_blocks = into.typed_blocks;
  if (value_bytes == type.alignment) return;
  into.blocks = {{{0, value_bytes}, {type.alignment, int_bytes}}};
  type.blocks = into.blocks;
}

Layout checked_layout(const void* buffer, MPI_Count count, MPI_Datatype type) {
  const Layout layout = layout_of(count, type);
  require(buffer != MPI_IN_PLACE, MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed for this buffer");
  // With MPI_BOTTOM the type holds addresses.
  require(buffer != nullptr || bytes_in(layout) == 0 || layout.reach()->begin > 0, MPI_ERR_BUFFER,
          "a buffer is a null pointer");
  return layout;
}

}  // namespace

constinit Table<DerivedType> datatypes(3, predefined_types.size(), MPI_ERR_TYPE,
                                       "the handle is that of no datatype");

const Datatype& datatype_of(MPI_Datatype handle) {
  if (!datatypes.is_predefined(handle)) return datatypes[handle];
  Described& described = described_types[handle - MPI_CHAR];
  if (!described.type.is_committed) describe(handle, described);
  return described.type;
}

DerivedType DerivedType::copy_of(MPI_Datatype handle) {
  return datatypes.is_predefined(handle) ? DerivedType(datatype_of(handle)) : datatypes[handle];
}

const char* predefined_name(MPI_Datatype handle) { return predefined_types[handle - MPI_CHAR].name; }

Layout layout_of(MPI_Count count, MPI_Datatype type) {
  require(count >= 0, MPI_ERR_COUNT, "a count is negative");
  const Datatype& found = datatype_of(type);
  require(found.is_committed, MPI_ERR_TYPE, "a datatype has not been committed");
  const Layout layout{found.blocks, found.extent, count};
  require(layout.plain_bytes() > 0 || layout.reach(), MPI_ERR_COUNT, "a count is too large");
  return layout;
}

Source source_of(const void* buffer, MPI_Count count, MPI_Datatype type) {
  return {buffer, checked_layout(buffer, count, type)};
}

Sink sink_of(void* buffer, MPI_Count count, MPI_Datatype type) {
  return {buffer, checked_layout(buffer, count, type)};
}

Element element_of(MPI_Datatype type) {
  const MPI_Datatype predefined = datatype_of(type).predefined;
  require(predefined != MPI_DATATYPE_NULL, MPI_ERR_TYPE, "a datatype is not made of one predefined type");
  return predefined_types[predefined - MPI_CHAR].element;
}

SHMCHECK_MPI_CALL(Type_commit)
int PMPI_Type_commit(MPI_Datatype* type) {
  return call(__func__, [&] {
    if (!datatype_of(pointee(type)).is_committed) datatypes[*type].is_committed = true;
  });
}

SHMCHECK_MPI_CALL(Type_free)
int PMPI_Type_free(MPI_Datatype* type) {
  return call(__func__, [&] {
    if (datatypes.find(pointee(type)) != nullptr) delete_attributes(*type);
    datatypes.remove(*type);
  });
}

extern "C" int MPIX_Type_get_blocks(MPI_Datatype type, const MPIX_Type_block** blocks, MPI_Aint* count,
                                    MPI_Datatype* element, int* is_committed) {
  if (!datatypes.is_predefined(type) && datatypes.find(type) == nullptr) return MPI_ERR_TYPE;
  const Datatype& found = datatype_of(type);
  *blocks = found.typed_blocks.data();
  *count = std::ssize(found.typed_blocks);
  *element = found.predefined;
  *is_committed = found.is_committed ? 1 : 0;
  return MPI_SUCCESS;
}

}  // namespace shmcheck::mpi
