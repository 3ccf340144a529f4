#include "shmcheck/sim/models/kernel/files/operations.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "shmcheck/model/records/outside_effects.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/entropy.hpp"

namespace shmcheck::sim::files {
namespace {

template <void (*Fill)(const iovec&)>
Result read_device(Transfer& read) {
  for (const iovec& part : read.parts) {
    check_write(part.iov_base, part.iov_len, read.operation);
    Fill(part);
  }
  return static_cast<Result>(total_size(read.parts));
}

void fill_zeros(const iovec& part) { std::fill_n(static_cast<char*>(part.iov_base), part.iov_len, 0); }
void fill_randomly(const iovec& part) { fill_with_entropy(part.iov_base, part.iov_len, "getrandom"); }

Result read_nothing(Transfer& read) {
  if (job().is_in_build && read.file.inode.first_name == nullptr) assume(model::empty_input_sentence);
  return 0;
}

Result read_input(Transfer& read) {
  const Bytes input = std::as_bytes(std::span(job().input));
  const auto count_from = [&](Value at) {
    return std::min<std::size_t>(total_size(read.parts), input.size() - static_cast<std::size_t>(at));
  };
  const std::size_t at = read.file.offset.change(
      read.file.shared(), [&](Value old) { return write_if(count_from(old) != 0, old + count_from(old)); });
  note_private_change();
  return scatter(input.subspan(at, count_from(at)), read);
}

constexpr FileOperations input_operations{
    .type = S_IFIFO, .can_seek = false, .read = read_input, .poll = [](OpenFile&, int wanted) {
      return POLLHUP | (wanted & (POLLIN | POLLRDNORM));
    }};
constexpr FileOperations directory_operations{.type = S_IFDIR,
                                              .read = [](Transfer&) -> Result { return -EISDIR; }};
constexpr FileOperations null_operations{.type = S_IFCHR, .read = read_nothing};
constexpr FileOperations zero_operations{.type = S_IFCHR, .read = read_device<fill_zeros>};
constexpr FileOperations random_operations{.type = S_IFCHR, .read = read_device<fill_randomly>};
constexpr FileOperations captured_operations{
    .type = S_IFIFO, .can_seek = false, .poll = [](OpenFile&, int wanted) {
      return wanted & (POLLOUT | POLLWRNORM);
    }};

}  // namespace

const FileOperations& operations_of(const Inode& inode) {
  switch (inode.kind) {
    case FileKind::Directory:
    case FileKind::HostDirectory: return directory_operations;
    case FileKind::Null: return null_operations;
    case FileKind::Input: return input_operations;
    case FileKind::Zero: return zero_operations;
    case FileKind::Random: return random_operations;
    case FileKind::Captured: return captured_operations;
    case FileKind::Pipe: return pipe_operations;
    case FileKind::Process: return pidfd_operations;
    case FileKind::Counter: return counter_operations;
    case FileKind::Signals: return signalfd_operations;
    case FileKind::Timer: return timerfd_operations;
    case FileKind::Epoll: return epoll_operations;
    case FileKind::MessageQueue: return message_queue_operations;
    case FileKind::Socket:
    case FileKind::SocketName: return socket_operations;
    default: return stored_file_operations;
  }
}

std::size_t total_size(std::span<const iovec> parts) {
  std::size_t size = 0;
  for (const iovec& part : parts) size += part.iov_len;
  return size;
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

Result scatter(Bytes bytes, const Transfer& read) {
  Bytes rest = bytes;
  for (const iovec& part : read.parts) {
    const std::size_t count = std::min(part.iov_len, rest.size());
    check_write(part.iov_base, count, read.operation);
    std::ranges::copy(rest.first(count), static_cast<std::byte*>(part.iov_base));
    rest = rest.subspan(count);
  }
  return static_cast<Result>(bytes.size());
}

}  // namespace shmcheck::sim::files
