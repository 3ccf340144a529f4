// Calls that move bytes through a descriptor: read, write, their positioned and vector forms, and lseek.
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>

#include "shmcheck/sim/libc/libc.hpp"
#include "shmcheck/sim/memory/access.hpp"
#include "shmcheck/sim/os/file_system.hpp"
#include "shmcheck/sim/os/files/counters.hpp"
#include "shmcheck/sim/os/files/host_files.hpp"
#include "shmcheck/sim/os/files/names.hpp"
#include "shmcheck/sim/os/process.hpp"

namespace shmcheck::sim {
namespace files {
namespace {

using Bytes = std::span<const std::byte>;
/// None stands for the open file's own offset.
using Position = std::optional<off_t>;

std::size_t total_size(std::span<const iovec> parts) {
  std::size_t size = 0;
  for (const iovec& part : parts) size += part.iov_len;
  return size;
}

Result scatter(Bytes bytes, std::span<const iovec> parts, std::string_view operation) {
  Bytes rest = bytes;
  for (const iovec& part : parts) {
    const std::size_t count = std::min(part.iov_len, rest.size());
    check_write(part.iov_base, count, operation);
    std::ranges::copy(rest.first(count), static_cast<std::byte*>(part.iov_base));
    rest = rest.subspan(count);
  }
  return static_cast<Result>(bytes.size());
}

Bytes gather(std::span<const iovec> parts, std::string_view operation) {
  for (const iovec& part : parts) check_read(part.iov_base, part.iov_len, operation);
  if (parts.size() == 1) return {static_cast<const std::byte*>(parts[0].iov_base), parts[0].iov_len};
  const std::span<std::byte> bytes = arena_array<std::byte>(total_size(parts));
  std::byte* next = bytes.data();
  for (const iovec& part : parts)
    next = std::copy_n(static_cast<const std::byte*>(part.iov_base), part.iov_len, next);
  return bytes;
}

Result read_device(FileKind kind, std::span<const iovec> parts, std::string_view operation) {
  for (const iovec& part : parts) {
    check_write(part.iov_base, part.iov_len, operation);
    if (kind == FileKind::Random) {
      libc_syscall(SYS_getrandom, std::array<long, 6>{reinterpret_cast<long>(part.iov_base),
                                                      static_cast<long>(part.iov_len)});
    } else {
      std::fill_n(static_cast<std::byte*>(part.iov_base), part.iov_len, std::byte{0});
    }
  }
  return static_cast<Result>(total_size(parts));
}

void move_offset(OpenFile& file, std::uint64_t offset) {
  file.offset.set(file.shared(), offset);
  note_private_change();
}

std::uint64_t start_of(OpenFile& file, Position position) {
  return position ? *position : file.offset.get(file.shared());
}

Result read_stored(OpenFile& file, std::span<const iovec> parts, Position position,
                   std::string_view operation) {
  Inode& inode = file.inode;
  // Finding nothing writes no cell, so a loop that waits for a file to be filled is seen to wait.
  if (const std::uint64_t start = start_of(file, position); total_size(parts) == 0 || start >= size_of(inode))
    return 0;
  Result result = 0;
  const auto copy = [&] {
    const std::uint64_t start = start_of(file, position);
    const std::uint64_t size = size_of(inode);
    if (start >= size) return;
    const std::uint64_t count = std::min(total_size(parts), size - start);
    result =
        scatter(inode.kind == FileKind::Host
                    ? std::as_bytes(std::span(host_contents(inode.first_name->path))).subspan(start, count)
                    : object_bytes(inode.object, start, count, Use::Read, operation),
                parts, operation);
    if (!position) move_offset(file, start + count);
  };
  if (inode.kind == FileKind::Host && !file.shared()) {
    copy();
  } else {
    with_bytes(inode, copy);
  }
  return result;
}

Result write_stored(OpenFile& file, Bytes bytes, Position position, std::string_view operation) {
  if (bytes.empty()) return 0;
  if (const int error = inject_error({ENOSPC})) return -error;
  Inode& inode = file.inode;
  Result result = 0;
  with_bytes(inode, [&] {
    const bool appends = (file.status_flags.get(file.shared()) & O_APPEND) != 0;
    const std::uint64_t start = appends ? size_of(inode) : start_of(file, position);
    const std::uint64_t end = start + bytes.size();
    if (sealed_below(inode, end)) {
      result = -EPERM;
    } else if (reserve(inode, start, end) == Reservation::NoSpace) {
      result = -ENOSPC;
    } else {
      std::ranges::copy(bytes,
                        object_bytes(inode.object, start, bytes.size(), Use::Write, operation).begin());
      extend(inode, end, Order::Release);
      if (!position) move_offset(file, end);
      result = static_cast<Result>(bytes.size());
    }
  });
  return result;
}

bool can_seek(const OpenFile& file) {
  return file.inode.kind != FileKind::Pipe && file.inode.kind != FileKind::Captured &&
         file.inode.kind != FileKind::Process && file.inode.kind != FileKind::Counter;
}

Result check_transfer(const OpenFile* file, Position position, Use use) {
  if (position && *position < 0) return -EINVAL;
  if (file == nullptr) return -EBADF;
  if (position && !can_seek(*file)) return -ESPIPE;
  if (!(use == Use::Read ? file->readable() : file->writable())) return -EBADF;
  return file->inode.kind == FileKind::Process ? -EINVAL : 0;
}

Result read_from(OpenFile& file, std::span<const iovec> parts, Position position,
                 std::string_view operation) {
  if (is_directory(file.inode)) return -EISDIR;
  switch (file.inode.kind) {
    case FileKind::Null: return 0;
    case FileKind::Zero:
    case FileKind::Random: return read_device(file.inode.kind, parts, operation);
    case FileKind::Pipe:
    case FileKind::Counter: {
      const Received received =
          (file.inode.kind == FileKind::Pipe ? read_pipe : read_counter)(file, total_size(parts));
      return received.error != 0 ? received.error : scatter(received.bytes, parts, operation);
    }
    default: return read_stored(file, parts, position, operation);
  }
}

ssize_t conclude_transfer(Result result, int descriptor, std::span<const iovec> parts, Position position) {
  if (position)
    return conclude<ssize_t>(result, "{}, {} bytes at {}", descriptor, total_size(parts), *position);
  return conclude<ssize_t>(result, "{}, {} bytes", descriptor, total_size(parts));
}

ssize_t read_call(std::string_view operation, int descriptor, std::span<const iovec> parts,
                  Position position) {
  begin(operation, Visibility::Changes, descriptor, total_size(parts), position.value_or(-1));
  describe("({}, {} bytes)", descriptor, total_size(parts));
  OpenFile* const file = open_file_of(descriptor);
  const Result error = check_transfer(file, position, Use::Read);
  return conclude_transfer(error != 0 ? error : read_from(*file, parts, position, operation), descriptor,
                           parts, position);
}

ssize_t write_call(std::string_view operation, int descriptor, std::span<const iovec> parts,
                   Position position) {
  const Bytes bytes = gather(parts, operation);
  if (!position && is_captured_output(descriptor)) {
    capture_output({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    return static_cast<ssize_t>(bytes.size());
  }
  begin(operation, Visibility::Changes, descriptor, bytes.size(), position.value_or(-1));
  describe("({}, {} bytes)", descriptor, bytes.size());
  OpenFile* const file = open_file_of(descriptor);
  Result result = check_transfer(file, position, Use::Write);
  bool broken = false;
  if (result == 0) {
    result = static_cast<Result>(bytes.size());
    if (file->inode.kind == FileKind::Pipe) result = write_pipe(*file, bytes, broken);
    if (file->inode.kind == FileKind::Counter) result = write_counter(*file, bytes);
    if (has_own_bytes(file->inode)) result = write_stored(*file, bytes, position, operation);
  }
  const ssize_t returned = conclude_transfer(result, descriptor, parts, position);
  if (broken) {
    raise_signal(SIGPIPE);
    errno = EPIPE;
  }
  return returned;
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
  if (!can_seek(*file)) return -ESPIPE;
  if (!has_own_bytes(file->inode) && file->inode.kind != FileKind::Host) return 0;
  if (whence == SEEK_CUR && offset == 0) return static_cast<Result>(start_of(*file, std::nullopt));
  Result target = 0;
  const auto move = [&] {
    const std::uint64_t old = start_of(*file, std::nullopt);
    const std::uint64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? old : size_of(file->inode);
    if (__builtin_add_overflow(base, offset, &target) || target < 0) {
      target = -EINVAL;
    } else if (static_cast<std::uint64_t>(target) != old) {
      move_offset(*file, target);
    }
  };
  if (file->shared()) {
    with_bytes(file->inode, move);
  } else {
    move();
  }
  return target;
}

}  // namespace

void add_transfer_calls(CallTable& calls) {
  calls.add<read_descriptor>({"read", "__read_chk"}, SYS_read);
  calls.add<write_descriptor>({"write"}, SYS_write);
  calls.add<model_pread>({"pread", "pread64", "__pread_chk", "__pread64_chk"}, SYS_pread64);
  calls.add<model_pwrite>({"pwrite", "pwrite64"}, SYS_pwrite64);
  calls.add<transfer_vector<Use::Read>>({"readv"}, SYS_readv);
  calls.add<transfer_vector<Use::Write>>({"writev"}, SYS_writev);
  calls.add<seek_descriptor>({"lseek", "lseek64"}, SYS_lseek);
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
