// Making pipes, and moving bytes through them.
#include "shmcheck/sim/os/files/pipes.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <climits>

#include "shmcheck/sim/memory/access.hpp"

namespace shmcheck::sim::files {
namespace {

constexpr std::size_t capacity_bytes = 65'536;

Value joined(std::span<const std::byte> first, std::span<const std::byte> second) {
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

}  // namespace

Received read_pipe(OpenFile& file, std::size_t limit) {
  if (limit == 0) return {};
  Pipe& pipe = *file.inode.pipe;
  Received received;
  const auto take = [&] {
    const std::span<const std::byte> held = interned(update(pipe.bytes, Order::Acquire, [&](Value old) {
      const std::span<const std::byte> bytes = interned(old);
      return write_if(!bytes.empty(), intern(bytes.subspan(std::min(limit, bytes.size()))));
    }));
    received.bytes = held.first(std::min(limit, held.size()));
    return !held.empty();
  };
  received.error = persist(file, [&] {
    if (take()) return true;
    if (is_still_open(pipe.write_end)) return false;
    // If the last writer wrote before it closed, the first look has been tried after that too.
    if (load(pipe.bytes) != 0) discard_execution();
    return true;
  });
  return received;
}

Result write_pipe(OpenFile& file, std::span<const std::byte> bytes, bool& broken) {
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
      broken = !is_still_open(pipe.read_end);
      if (broken) return true;
      const std::size_t count = fitting(update(pipe.bytes, Order::Release, [&](Value old) {
        return write_if(fitting(old) > 0, joined(interned(old), bytes.subspan(written, fitting(old))));
      }));
      written += count;
      return count > 0;
    });
    if (broken) error = -EPIPE;
  }
  return written > 0 ? static_cast<Result>(written) : error;
}

int pipe_events(OpenFile& file, int wanted) {
  Pipe& pipe = *file.inode.pipe;
  // The other end comes first, so that a hang-up is never seen without the bytes before it.
  const bool alone = !is_still_open(file.readable() ? pipe.write_end : pipe.read_end);
  const int possible = wanted & (file.readable() ? POLLIN | POLLRDNORM : POLLOUT | POLLWRNORM);
  const int lonely = alone ? (file.readable() ? POLLHUP : POLLERR) : 0;
  if (possible == 0) return lonely;
  const std::size_t held = interned(load(pipe.bytes, Order::Acquire)).size();
  const bool ready = file.readable() ? held > 0 : held + PIPE_BUF <= capacity_bytes;
  return lonely | (ready ? possible : 0);
}

void add_pipe_calls(CallTable& calls) {
  calls.add<model_pipe>({"pipe"}, SYS_pipe);
  calls.add<model_pipe2>({"pipe2"}, SYS_pipe2);
}

}  // namespace shmcheck::sim::files
