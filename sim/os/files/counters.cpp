#include "shmcheck/sim/os/files/counters.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>

#include <cstring>

#include "shmcheck/sim/memory/access.hpp"
#include "shmcheck/sim/memory/heap.hpp"
#include "shmcheck/sim/os/file_system.hpp"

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
  // `write` takes its bytes from the program's memory.
  void* const copy = std::memcpy(heap_allocate(sizeof count), &count, sizeof count);
  return write_descriptor(descriptor, copy, sizeof count) == sizeof count ? 0 : -1;
}

}  // namespace

Received read_counter(OpenFile& file, std::size_t limit) {
  if (limit < sizeof(eventfd_t)) return {.error = -EINVAL};
  auto& taken = make<eventfd_t>();
  const Result error = persist(file, [&] {
    update(file.inode.counts, Order::Acquire, [&](Value count) {
      taken = static_cast<eventfd_t>(file.inode.is_read_by_ones ? std::min<Value>(count, 1) : count);
      return write_if(taken != 0, count - taken);
    });
    return taken != 0;
  });
  return {std::as_bytes(std::span(&taken, 1)), error};
}

Result write_counter(OpenFile& file, std::span<const std::byte> bytes) {
  eventfd_t added = 0;
  if (bytes.size() < sizeof added) return -EINVAL;
  std::memcpy(&added, bytes.data(), sizeof added);
  if (added > fullest_counter) return -EINVAL;
  const auto fits = [&](Value count) { return count + added <= fullest_counter; };
  const Result error = persist(file, [&] {
    return fits(update(file.inode.counts, Order::Release,
                       [&](Value count) { return write_if(fits(count), count + added); }));
  });
  return error != 0 ? error : Result{sizeof added};
}

int counter_events(Inode& inode, int wanted) {
  const Value count = load(inode.counts, Order::Acquire);
  return wanted & ((count != 0 ? POLLIN : 0) | (count < fullest_counter ? POLLOUT : 0));
}

void add_counter_calls(CallTable& calls) {
  calls.add<model_eventfd>({"eventfd"}, SYS_eventfd2);
  calls.add<model_eventfd_read>({"eventfd_read"});
  calls.add<model_eventfd_write>({"eventfd_write"});
}

}  // namespace shmcheck::sim::files
