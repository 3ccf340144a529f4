// Calls that move bytes through a descriptor: read, write, their positioned and vector forms, and lseek.
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/models/kernel/files/operations.hpp"
#include "shmcheck/sim/models/kernel/signals.hpp"

namespace shmcheck::sim {
namespace files {
namespace {

using Position = std::optional<off_t>;

Result check_transfer(const OpenFile* file, Position position, Use use) {
  if (position && *position < 0) return -EINVAL;
  if (file == nullptr) return -EBADF;
  if (position && !operations_of(file->inode).can_seek) return -ESPIPE;
  return (use == Use::Read ? file->readable() : file->writable()) ? 0 : -EBADF;
}

ssize_t conclude_transfer(Result result, int descriptor, std::size_t size, Position position) {
  if (position) return conclude<ssize_t>(result, "{}, {} bytes at {}", descriptor, size, *position);
  return conclude<ssize_t>(result, "{}, {} bytes", descriptor, size);
}

ssize_t read_call(std::string_view operation, int descriptor, std::span<const iovec> parts,
                  Position position) {
  begin(operation, Visibility::Changes, descriptor, total_size(parts), position.value_or(-1));
  describe("({}, {} bytes)", descriptor, total_size(parts));
  OpenFile* const file = open_file_of(descriptor);
  if (const Result error = check_transfer(file, position, Use::Read))
    return conclude_transfer(error, descriptor, total_size(parts), position);
  Transfer read{descriptor, *file, parts, position, operation};
  return conclude_transfer(operations_of(file->inode).read(read), descriptor, total_size(parts), position);
}

ssize_t write_call(std::string_view operation, int descriptor, std::span<const iovec> parts,
                   Position position) {
  return write_bytes(descriptor, gather(parts, operation), operation, position);
}

ssize_t model_pread(int descriptor, void* buffer, std::size_t size, off_t position) {
  const iovec part{buffer, size};
  return read_call("pread", descriptor, {&part, 1}, position);
}

ssize_t model_pwrite(int descriptor, void* buffer, std::size_t size, off_t position) {
  const iovec part{buffer, size};
  return write_call("pwrite", descriptor, {&part, 1}, position);
}

template <Use Direction>
ssize_t transfer_vector(int descriptor, const iovec* parts, int count) {
  constexpr std::string_view operation = Direction == Use::Read ? "readv" : "writev";
  if (count < 0 || count > IOV_MAX) return fail_with(EINVAL);
  check_read(parts, count * sizeof(iovec), operation);
  return (Direction == Use::Read ? read_call : write_call)(operation, descriptor, {parts, parts + count},
                                                           std::nullopt);
}

Result seek(int descriptor, off_t offset, int whence) {
  OpenFile* const file = open_file_of(descriptor);
  if (file == nullptr) return -EBADF;
  if (whence == SEEK_DATA || whence == SEEK_HOLE) unsupported("lseek with SEEK_DATA or SEEK_HOLE");
  if (whence != SEEK_SET && whence != SEEK_CUR && whence != SEEK_END) return -EINVAL;
  if (!operations_of(file->inode).can_seek) return -ESPIPE;
  if (!has_own_bytes(file->inode) && file->inode.kind != FileKind::Host) return 0;
  return seek_stored(*file, offset, whence);
}

}  // namespace

ssize_t write_bytes(int descriptor, Bytes bytes, std::string_view operation, Position position) {
  if (!position && is_captured_output(descriptor)) {
    write_captured(descriptor, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    return static_cast<ssize_t>(bytes.size());
  }
  begin(operation, Visibility::Changes, descriptor, bytes.size(), position.value_or(-1));
  describe("({}, {} bytes)", descriptor, bytes.size());
  OpenFile* const file = open_file_of(descriptor);
  if (const Result error = check_transfer(file, position, Use::Write))
    return conclude_transfer(error, descriptor, bytes.size(), position);
  Transfer write{descriptor, *file, {}, position, operation};
  const ssize_t returned =
      conclude_transfer(operations_of(file->inode).write(write, bytes), descriptor, bytes.size(), position);
  if (write.is_broken) {
    const int error = errno;
    raise_signal(SIGPIPE);
    errno = error;
  }
  return returned;
}

void add_transfer_calls(Imports& imports) {
  add_system_call<read_descriptor>(imports, SYS_read, {"read", "__read_chk"});
  add_system_call<write_descriptor>(imports, SYS_write, {"write"});
  add_system_call<model_pread>(imports, SYS_pread64, {"pread", "pread64", "__pread_chk", "__pread64_chk"});
  add_system_call<model_pwrite>(imports, SYS_pwrite64, {"pwrite", "pwrite64"});
  add_system_call<transfer_vector<Use::Read>>(imports, SYS_readv, {"readv"});
  add_system_call<transfer_vector<Use::Write>>(imports, SYS_writev, {"writev"});
  add_system_call<seek_descriptor>(imports, SYS_lseek, {"lseek", "lseek64"});
}

}  // namespace files

ssize_t read_descriptor(int descriptor, void* buffer, std::size_t size) {
  const iovec part{buffer, size};
  return files::read_call("read", descriptor, {&part, 1}, std::nullopt);
}

ssize_t write_descriptor(int descriptor, const void* buffer, std::size_t size) {
  const iovec part{const_cast<void*>(buffer), size};
  return files::write_call("write", descriptor, {&part, 1}, std::nullopt);
}

off_t seek_descriptor(int descriptor, off_t offset, int whence) {
  files::begin("lseek", Visibility::Observes, descriptor, offset, whence);
  const std::string_view origin = whence == SEEK_SET   ? "SEEK_SET"
                                  : whence == SEEK_CUR ? "SEEK_CUR"
                                                       : "SEEK_END";
  return files::conclude<off_t>(files::seek(descriptor, offset, whence), "{}, {}, {}", descriptor, offset,
                                origin);
}

}  // namespace shmcheck::sim
