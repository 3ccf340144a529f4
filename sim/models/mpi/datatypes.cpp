// Follows the calls that make and free datatypes and operators, and those that only copy or combine buffers.
#include "shmcheck/sim/models/mpi/accesses.hpp"
#include "shmcheck/sim/models/mpi/call.hpp"

namespace shmcheck::sim::mpi {
namespace {

/// For a constructor that places items of the type at argument `Old` by their index.
template <std::size_t Old, std::size_t Made = Old + 1>
void after_indexed_type() {
  const auto old = static_cast<MPI_Datatype>(call().arguments[Old]);
  Set<MPI_Datatype>& compact = own_rank().compact_types;
  if (old <= MPI_PACKED || compact.contains(old)) compact.insert(made_handle(Made));
}

void after_type_free() {
  own_rank().types.erase(call().handles[0]);
  own_rank().compact_types.erase(call().handles[0]);
}

void after_op_create(MPI_User_function* function, int, const MPI_Op* op) {
  own_rank().operators[*op] = reinterpret_cast<std::uint64_t>(function) - this_image().bias();
}

void use_packed(const void* buffer, int count, MPI_Datatype type, const char* packed, int size,
                const int* position, bool packs) {
  describe_call("(count {})", count);
  const std::optional<Items> items = items_of(count, type);
  const int start = peek(position);
  if (!items || start < 0 || start + items->bytes() > size) return;
  use_buffer(buffer, *items, items->bytes(), packs ? Use::Read : Use::Write);
  use_buffer(packed + start, items->bytes(), MPI_BYTE, packs ? Use::Write : Use::Read);
}

void before_pack(const void* buffer, int count, MPI_Datatype type, const char* packed, int size,
                 const int* position) {
  use_packed(buffer, count, type, packed, size, position, true);
}

void before_unpack(const char* packed, int size, const int* position, const void* buffer, int count,
                   MPI_Datatype type) {
  use_packed(buffer, count, type, packed, size, position, false);
}

void before_reduce_local(const void* in, const void* in_out, int count, MPI_Datatype type) {
  describe_call("(count {})", count);
  if (use_buffer(in, count, type, Use::Read)) use_buffer(in_out, count, type, Use::Write);
}

void after_local_use() { complete_at_origin(own_transfer()); }

}  // namespace

void add_datatype_calls(Handlers& handlers) {
  handlers.add<nothing, after_indexed_type<0>>(Role::Local, {"MPI_Type_dup"});
  handlers.add<nothing, after_indexed_type<0, 3>>(Role::Local, {"MPI_Type_create_resized"});
  handlers.add<nothing, after_indexed_type<1>>(Role::Local, {"MPI_Type_contiguous"});
  handlers.add<nothing, after_indexed_type<3>>(
      Role::Local, {"MPI_Type_vector", "MPI_Type_indexed", "MPI_Type_create_indexed_block"});
  handlers.add<nothing, after_indexed_type<5>>(Role::Local, {"MPI_Type_create_subarray"});
  handlers.add<keep_handle, after_type_free>(Role::Frees, {"MPI_Type_free"});
  handlers.add<nothing, after_op_create>(Role::Local, {"MPI_Op_create"});
  handlers.add<before_pack, after_local_use>(Role::Local, {"MPI_Pack"});
  handlers.add<before_unpack, after_local_use>(Role::Local, {"MPI_Unpack"});
  handlers.add<before_reduce_local, after_local_use>(Role::Local, {"MPI_Reduce_local"});
}

}  // namespace shmcheck::sim::mpi
