// Reading, writing and seeking in files that have bytes: the job's own, and the real machine's.
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "shmcheck/sim/api/processes.hpp"
#include "shmcheck/sim/models/kernel/files/host_files.hpp"
#include "shmcheck/sim/models/kernel/files/names.hpp"
#include "shmcheck/sim/models/kernel/files/operations.hpp"

namespace shmcheck::sim::files {
namespace {

void move_offset(OpenFile& file, std::uint64_t offset) {
  file.offset.set(file.shared(), offset);
  note_private_change();
}

std::uint64_t start_of(OpenFile& file, std::optional<off_t> position) {
  return position ? *position : file.offset.get(file.shared());
}

Result read_stored(Transfer& read) {
  OpenFile& file = read.file;
  Inode& inode = file.inode;
  // A read at the end of the file writes no cell, so a loop that polls the file counts as a waiting loop.
  if (const std::uint64_t start = start_of(file, read.position);
      total_size(read.parts) == 0 || start >= size_of(inode))
    return 0;
  Result result = 0;
  const auto copy = [&] {
    const std::uint64_t start = start_of(file, read.position);
    const std::uint64_t size = size_of(inode);
    if (start >= size) return;
    const std::uint64_t count = std::min(total_size(read.parts), size - start);
    result =
        scatter(inode.kind == FileKind::Host || inode.awaits_contents
                    ? std::as_bytes(std::span(host_contents(inode.first_name->path))).subspan(start, count)
                    : object_bytes(inode.object, start, count, Use::Read, read.operation),
                read);
    if (!read.position) move_offset(file, start + count);
  };
  if (inode.kind == FileKind::Host && !file.shared()) {
    copy();
  } else {
    with_bytes(inode, copy);
  }
  return result;
}

/// Linux can stop a write between two pages.
bool can_cut_writes() {
  return can_kill_processes() || fault_enabled(model::Fault::Space) || fault_enabled(model::Fault::Errors);
}

Result write_stored(Transfer& write, Bytes bytes) {
  OpenFile& file = write.file;
  if (bytes.empty()) return 0;
  if (const int error = inject_error({ENOSPC})) return -error;
  Inode& inode = file.inode;
  Result result = 0;
  with_bytes(inode, [&] {
    const bool appends = (file.status_flags.get(file.shared()) & O_APPEND) != 0;
    const std::uint64_t start = appends ? size_of(inode) : start_of(file, write.position);
    const std::uint64_t end = start + bytes.size();
    if (start / page_bytes != (end - 1) / page_bytes && can_cut_writes())
      assume("A write to a file is never short, and never left half done by a process that is killed.");
    if (sealed_below(inode, end)) {
      result = -EPERM;
    } else if (reserve(inode, start, end) == Reservation::NoSpace) {
      result = -ENOSPC;
    } else {
      std::ranges::copy(bytes,
                        object_bytes(inode.object, start, bytes.size(), Use::Write, write.operation).begin());
      extend(inode, end, Order::Release);
      if (!write.position) move_offset(file, end);
      result = static_cast<Result>(bytes.size());
    }
  });
  return result;
}

}  // namespace

const FileOperations stored_file_operations{.type = S_IFREG, .read = read_stored, .write = write_stored};

Result seek_stored(OpenFile& file, off_t offset, int whence) {
  if (whence == SEEK_CUR && offset == 0) return static_cast<Result>(start_of(file, std::nullopt));
  Result target = 0;
  const auto move = [&] {
    const std::uint64_t old = start_of(file, std::nullopt);
    const std::uint64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? old : size_of(file.inode);
    if (__builtin_add_overflow(base, offset, &target) || target < 0) {
      target = -EINVAL;
    } else if (static_cast<std::uint64_t>(target) != old) {
      move_offset(file, target);
    }
  };
  if (file.shared()) {
    with_bytes(file.inode, move);
  } else {
    move();
  }
  return target;
}

}  // namespace shmcheck::sim::files
