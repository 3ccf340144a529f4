// Pipes. A write happens before the read that takes its bytes, and the last close before the end of file.
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/files/operations.hpp"
#include "shmcheck/sim/models/kernel/files/pipe_ring.hpp"

namespace shmcheck::sim::files {

struct Pipe {
  /// See pipe_ring.hpp.
  Cell ring;
  /// The first holds of the two ends.
  Id read_end = 0;
  Id write_end = 0;
};

namespace {

int model_pipe2(int* descriptors, int flags) {
  begin("pipe", Visibility::Observes, flags);
  if ((flags & O_DIRECT) != 0) unsupported("pipe2 with O_DIRECT");
  if ((flags & ~(O_CLOEXEC | O_NONBLOCK)) != 0) return conclude(-EINVAL, "");
  if (const int error = inject_error({EMFILE})) return conclude(-error, "");
  Inode& inode = make_inode(FileKind::Pipe, S_IRUSR | S_IWUSR);
  inode.pipe = &make<Pipe>();
  Hold& read_end = open_inode(inode, flags | O_RDONLY);
  Hold& write_end = open_inode(inode, flags | O_WRONLY);
  // Each end looks at the other's `closed` cell.
  read_end.file.published = write_end.file.published = true;
  inode.pipe->read_end = read_end.id;
  inode.pipe->write_end = write_end.id;
  const std::array ends{take_number(read_end, 0, (flags & O_CLOEXEC) != 0),
                        take_number(write_end, 0, (flags & O_CLOEXEC) != 0)};
  check_write(descriptors, sizeof ends, "pipe");
  std::ranges::copy(ends, descriptors);
  return conclude(0, "[{}, {}]", ends[0], ends[1]);
}

int model_pipe(int* descriptors) { return model_pipe2(descriptors, 0); }

Result read_pipe(Transfer& read) {
  OpenFile& file = read.file;
  const std::size_t limit = total_size(read.parts);
  if (limit == 0) return scatter({}, read);
  Pipe& pipe = *file.inode.pipe;
  Bytes taken;
  const auto take = [&] {
    const Value ring = update(pipe.ring, Order::Acquire, [&](Value old) {
      const RingChange change = take_from_ring(old, limit);
      taken = change.moved;
      return write_if(!taken.empty(), change.ring);
    });
    if (!taken.empty() && !has_free_page(ring)) note_edge(file.inode, POLLOUT);
    return !taken.empty();
  };
  const Result error = persist(read.descriptor, file, [&] {
    if (take()) return true;
    if (is_still_open(pipe.write_end)) return false;
    // Bytes arrived between `take` and the last close. The search also runs `take` after that write.
    if (load(pipe.ring) != 0) discard_execution();
    return true;
  });
  return error != 0 ? error : scatter(taken, read);
}

Result write_pipe(Transfer& write, Bytes bytes) {
  OpenFile& file = write.file;
  Pipe& pipe = *file.inode.pipe;
  std::size_t written = 0;
  Result error = 0;
  while (written < bytes.size() && error == 0) {
    const auto put = [&] {
      write.is_broken = !is_still_open(pipe.read_end);
      if (write.is_broken) return true;
      std::size_t count = 0;
      update(pipe.ring, Order::Release, [&](Value old) {
        const RingChange change = add_to_ring(old, bytes.subspan(written), written == 0);
        count = change.moved.size();
        return write_if(count > 0, change.ring);
      });
      written += count;
      if (count > 0) note_edge(file.inode, POLLIN);
      return count > 0;
    };
    error = persist(write.descriptor, file, put, {.on_signal = on_signal_after(written)});
    if (write.is_broken) error = -EPIPE;
  }
  return written > 0 ? static_cast<Result>(written) : error;
}

Result unread_in_pipe(OpenFile& file) {
  return static_cast<Result>(bytes_in_ring(load(file.inode.pipe->ring, Order::Acquire)));
}

int pipe_events(OpenFile& file, int wanted) {
  Pipe& pipe = *file.inode.pipe;
  // Test the other end before the bytes, so that a hang-up is never seen without the bytes written before it.
  const bool alone = !is_still_open(file.readable() ? pipe.write_end : pipe.read_end);
  const int possible = wanted & (file.readable() ? POLLIN | POLLRDNORM : POLLOUT | POLLWRNORM);
  const int lonely = alone ? (file.readable() ? POLLHUP : POLLERR) : 0;
  if (possible == 0) return lonely;
  const Value ring = load(pipe.ring, Order::Acquire);
  const bool ready = file.readable() ? ring != 0 : has_free_page(ring);
  return lonely | (ready ? possible : 0);
}

}  // namespace

const FileOperations pipe_operations{S_IFIFO, false, read_pipe, write_pipe, pipe_events, unread_in_pipe};

void add_pipe_calls(Imports& imports) {
  add_system_call<model_pipe>(imports, SYS_pipe, {"pipe"});
  add_system_call<model_pipe2>(imports, SYS_pipe2, {"pipe2"});
}

}  // namespace shmcheck::sim::files
