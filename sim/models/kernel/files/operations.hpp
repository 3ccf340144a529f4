// What `read`, `write`, `poll` and `stat` do with each kind of file: one `FileOperations` per kind.
#pragma once

#include <poll.h>
#include <sys/uio.h>

#include "shmcheck/sim/models/kernel/files/descriptors.hpp"

namespace shmcheck::sim::files {

using Bytes = std::span<const std::byte>;

/// One read or write call. The file's access mode has been checked.
struct Transfer {
  int descriptor;
  OpenFile& file;
  /// A read's buffers, in the program's memory.
  std::span<const iovec> parts;
  /// Empty to use, and advance, the open file's own offset.
  std::optional<off_t> position;
  std::string_view operation;
  /// Set by a write whose caller must get SIGPIPE.
  bool is_broken = false;
};

std::size_t total_size(std::span<const iovec> parts);
/// The bytes of a write's buffers, checked and in one piece.
Bytes gather(std::span<const iovec> parts, std::string_view operation);
/// Copies `bytes` into the read's buffers, and returns their number.
Result scatter(Bytes bytes, const Transfer& read);

struct FileOperations {
  /// The file type bits of `st_mode`.
  mode_t type;
  bool can_seek = true;
  Result (*read)(Transfer&) = [](Transfer&) -> Result { return -EINVAL; };
  /// The bytes have been gathered from the parts.
  Result (*write)(Transfer&, Bytes) = [](Transfer&, Bytes bytes) -> Result { return std::ssize(bytes); };
  /// The ready events among `wanted`, and those that `poll` always reports, such as POLLHUP.
  int (*poll)(OpenFile&, int wanted) = [](OpenFile&, int wanted) {
    return wanted & (POLLIN | POLLRDNORM | POLLOUT | POLLWRNORM);
  };
  /// For FIONREAD.
  Result (*unread_bytes)(OpenFile&) = [](OpenFile&) -> Result {
    unsupported("FIONREAD on this kind of file");
  };
};

const FileOperations& operations_of(const Inode& inode);

/// `write`, of bytes that need not be in the program's memory.
ssize_t write_bytes(int descriptor, Bytes bytes, std::string_view operation,
                    std::optional<off_t> position = std::nullopt);

extern const FileOperations stored_file_operations;
extern const FileOperations pipe_operations;
extern const FileOperations counter_operations;
extern const FileOperations pidfd_operations;
extern const FileOperations signalfd_operations;
extern const FileOperations timerfd_operations;
extern const FileOperations epoll_operations;
extern const FileOperations socket_operations;
extern const FileOperations message_queue_operations;

/// The file wakes those that wait for `event`, which is POLLIN or POLLOUT. Edge-triggered `epoll` counts
/// that.
void note_edge(const Inode& inode, int event);

inline Result refuse_write(Transfer& /*write*/, Bytes /*bytes*/) { return -EINVAL; }
/// Reads an eventfd or a timerfd.
Result read_counter(Transfer& read);

/// `lseek` on a file that has bytes. `whence` is SEEK_SET, SEEK_CUR or SEEK_END.
Result seek_stored(OpenFile& file, off_t offset, int whence);

}  // namespace shmcheck::sim::files
