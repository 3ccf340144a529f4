// Pipes. A write happens before the read that takes its bytes, and the last close before the end of file.
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <climits>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/files/operations.hpp"

namespace shmcheck::sim::files {

struct Pipe {
  /// The interned bytes that have not been read yet.
  Cell bytes;
  /// The first holds of the two ends.
  Id read_end = 0;
  Id write_end = 0;
};

namespace {

constexpr std::size_t capacity_bytes = 65'536;

Value joined(Bytes first, Bytes second) {
  const std::span<std::byte> both = arena_array<std::byte>(first.size() + second.size());
  std::ranges::copy(second, std::ranges::copy(first, both.begin()).out);
  return intern(both);
}

int model_pipe2(int* descriptors, int flags) {
  begin("pipe", Visibility::Observes, flags);
  if ((flags & O_DIRECT) != 0) unsupported("pipe2 with O_DIRECT");
  if ((flags & ~(O_CLOEXEC | O_NONBLOCK)) != 0) return conclude(-EINVAL, "");
  if (const int error = inject_error({EMFILE})) return conclude(-error, "");
  check_write(descriptors, 2 * sizeof(int), "pipe");
  Inode& inode = make_inode(FileKind::Pipe, S_IRUSR | S_IWUSR);
  inode.pipe = &make<Pipe>();
  Hold& read_end = open_inode(inode, flags | O_RDONLY);
  Hold& write_end = open_inode(inode, flags | O_WRONLY);
  // Each end looks at the other's `closed` cell.
  read_end.file.published = write_end.file.published = true;
  inode.pipe->read_end = read_end.id;
  inode.pipe->write_end = write_end.id;
  descriptors[0] = take_number(read_end, 0, (flags & O_CLOEXEC) != 0);
  descriptors[1] = take_number(write_end, 0, (flags & O_CLOEXEC) != 0);
  return conclude(0, "[{}, {}]", descriptors[0], descriptors[1]);
}

int model_pipe(int* descriptors) { return model_pipe2(descriptors, 0); }

Result read_pipe(Transfer& read) {
  OpenFile& file = read.file;
  const std::size_t limit = total_size(read.parts);
  if (limit == 0) return scatter({}, read);
  Pipe& pipe = *file.inode.pipe;
  Bytes taken;
  const auto take = [&] {
    const Bytes held = interned(update(pipe.bytes, Order::Acquire, [&](Value old) {
      const Bytes bytes = interned(old);
      return write_if(!bytes.empty(), intern(bytes.subspan(std::min(limit, bytes.size()))));
    }));
    taken = held.first(std::min(limit, held.size()));
    return !held.empty();
  };
  const Result error = persist(file, [&] {
    if (take()) return true;
    if (is_still_open(pipe.write_end)) return false;
    // Bytes arrived between `take` and the last close. The search also runs `take` after that write.
    if (load(pipe.bytes) != 0) discard_execution();
    return true;
  });
  return error != 0 ? error : scatter(taken, read);
}

Result write_pipe(Transfer& write, Bytes bytes) {
  OpenFile& file = write.file;
  Pipe& pipe = *file.inode.pipe;
  const std::size_t least = bytes.size() <= PIPE_BUF ? bytes.size() : 1;
  std::size_t written = 0;
  Result error = 0;
  while (written < bytes.size() && error == 0) {
    const auto fitting = [&](Value held) {
      const std::size_t room = capacity_bytes - interned(held).size();
      return room < least ? 0 : std::min(room, bytes.size() - written);
    };
    error = persist(file, [&] {
      write.is_broken = !is_still_open(pipe.read_end);
      if (write.is_broken) return true;
      const std::size_t count = fitting(update(pipe.bytes, Order::Release, [&](Value old) {
        return write_if(fitting(old) > 0, joined(interned(old), bytes.subspan(written, fitting(old))));
      }));
      written += count;
      return count > 0;
    });
    if (write.is_broken) error = -EPIPE;
  }
  return written > 0 ? static_cast<Result>(written) : error;
}

int pipe_events(OpenFile& file, int wanted) {
  Pipe& pipe = *file.inode.pipe;
  // Test the other end before the bytes, so that a hang-up is never seen without the bytes written before it.
  const bool alone = !is_still_open(file.readable() ? pipe.write_end : pipe.read_end);
  const int possible = wanted & (file.readable() ? POLLIN | POLLRDNORM : POLLOUT | POLLWRNORM);
  const int lonely = alone ? (file.readable() ? POLLHUP : POLLERR) : 0;
  if (possible == 0) return lonely;
  const std::size_t held = interned(load(pipe.bytes, Order::Acquire)).size();
  const bool ready = file.readable() ? held > 0 : held + PIPE_BUF <= capacity_bytes;
  return lonely | (ready ? possible : 0);
}

}  // namespace

const FileOperations pipe_operations{S_IFIFO, false, read_pipe, write_pipe, pipe_events};

void add_pipe_calls(Imports& imports) {
  add_system_call<model_pipe>(imports, SYS_pipe, {"pipe"});
  add_system_call<model_pipe2>(imports, SYS_pipe2, {"pipe2"});
}

}  // namespace shmcheck::sim::files
