// The counters of `eventfd`. A write happens before every later read.
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cstring>

#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/models/kernel/files/operations.hpp"

namespace shmcheck::sim::files {
namespace {

constexpr eventfd_t fullest_counter = UINT64_MAX - 1;

Result open_counter(unsigned count, int flags) {
  if ((flags & ~(EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE)) != 0) return -EINVAL;
  if (const int error = inject_error({EMFILE})) return -error;
  Inode& inode = make_inode(FileKind::Counter, S_IRUSR | S_IWUSR);
  inode.counts.initial = count;
  inode.is_read_by_ones = (flags & EFD_SEMAPHORE) != 0;
  return open_descriptor(inode, O_RDWR | (flags & ~EFD_SEMAPHORE));
}

int model_eventfd(unsigned count, int flags) {
  begin("eventfd", Visibility::Observes, count, flags);
  return conclude(open_counter(count, flags), "{}", count);
}

int model_eventfd_read(int descriptor, eventfd_t* count) {
  return read_descriptor(descriptor, count, sizeof *count) == sizeof *count ? 0 : -1;
}

int model_eventfd_write(int descriptor, eventfd_t count) {
  return write_bytes(descriptor, std::as_bytes(std::span(&count, 1)), "write") == sizeof count ? 0 : -1;
}

Result write_counter(Transfer& write, Bytes bytes) {
  OpenFile& file = write.file;
  eventfd_t added = 0;
  if (bytes.size() < sizeof added) return -EINVAL;
  std::memcpy(&added, bytes.data(), sizeof added);
  if (added > fullest_counter) return -EINVAL;
  const auto fits = [&](Value count) { return count + added <= fullest_counter; };
  const Result error = persist(write.descriptor, file, [&] {
    return fits(update(file.inode.counts, Order::Release,
                       [&](Value count) { return write_if(fits(count), count + added); }));
  });
  if (error == 0) note_edge(file.inode, POLLIN);
  return error != 0 ? error : Result{sizeof added};
}

int counter_events(OpenFile& file, int wanted) {
  const Value count = load(file.inode.counts, Order::Acquire);
  return wanted & ((count != 0 ? POLLIN : 0) | (count < fullest_counter ? POLLOUT : 0));
}

}  // namespace

Result read_counter(Transfer& read) {
  OpenFile& file = read.file;
  eventfd_t taken = 0;
  if (total_size(read.parts) < sizeof taken) return -EINVAL;
  const Result error = persist(read.descriptor, file, [&] {
    update(file.inode.counts, Order::Acquire, [&](Value count) {
      taken = static_cast<eventfd_t>(file.inode.is_read_by_ones ? std::min<Value>(count, 1) : count);
      return write_if(taken != 0, count - taken);
    });
    return taken != 0;
  });
  if (error == 0) note_edge(file.inode, POLLOUT);
  return error != 0 ? error : scatter(std::as_bytes(std::span(&taken, 1)), read);
}

const FileOperations counter_operations{0, false, read_counter, write_counter, counter_events};

void add_counter_calls(Imports& imports) {
  add_system_call<model_eventfd>(imports, SYS_eventfd2, {"eventfd"});
  imports.model("eventfd_read", model_eventfd_read);
  imports.model("eventfd_write", model_eventfd_write);
}

}  // namespace shmcheck::sim::files
