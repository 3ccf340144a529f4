// Packed data is the items' bytes side by side, as in a message.
#include <climits>

#include "shmcheck/impl/mpi/datatype.hpp"
#include "shmcheck/impl/mpi/objects.hpp"

namespace shmcheck::mpi {
namespace {

/// The next bytes of a packing buffer, for the items of `layout`. Moves `position` past them.
template <class Byte>
std::span<Byte> next_packed(Byte* packed, int size, int& position, const Layout& layout) {
  const std::size_t bytes = bytes_in(layout);
  require(position >= 0 && position <= size, MPI_ERR_ARG, "the position lies outside the packing buffer");
  require(bytes <= static_cast<std::size_t>(size - position), MPI_ERR_TRUNCATE,
          "the items go beyond the end of the packing buffer");
  return array_of(packed, size).subspan(std::exchange(position, position + static_cast<int>(bytes)), bytes);
}

}  // namespace

SHMCHECK_MPI_CALL(Pack)
int PMPI_Pack(const void* buffer, int count, MPI_Datatype type, void* packed, int size, int* position,
              MPI_Comm comm) {
  return call(__func__, comm, [&] {
    communicators[comm];
    const Source source = source_of(buffer, count, type);
    Cursor(source).read(next_packed(static_cast<std::byte*>(packed), size, pointee(position), source.layout));
  });
}

SHMCHECK_MPI_CALL(Unpack)
int PMPI_Unpack(const void* packed, int size, int* position, void* buffer, int count, MPI_Datatype type,
                MPI_Comm comm) {
  return call(__func__, comm, [&] {
    communicators[comm];
    const Sink sink = sink_of(buffer, count, type);
    Cursor(sink).write(
        next_packed(static_cast<const std::byte*>(packed), size, pointee(position), sink.layout));
  });
}

SHMCHECK_MPI_CALL(Pack_size)
int PMPI_Pack_size(int count, MPI_Datatype type, MPI_Comm comm, int* size) {
  return call(__func__, comm, [&] {
    communicators[comm];
    require(count >= 0, MPI_ERR_COUNT, "a count is negative");
    int bytes = 0;
    pointee(size) =
        __builtin_mul_overflow(count, datatype_of(type).reach.bytes, &bytes) ? MPI_UNDEFINED : bytes;
  });
}

}  // namespace shmcheck::mpi
