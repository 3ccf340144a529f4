// Waiting for descriptors: poll and ppoll, and the pidfds that tell of a process's death.
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>

#include "shmcheck/sim/engine/clock.hpp"
#include "shmcheck/sim/libc/time.hpp"
#include "shmcheck/sim/memory/access.hpp"
#include "shmcheck/sim/os/files/pipes.hpp"
#include "shmcheck/sim/os/process.hpp"

namespace shmcheck::sim::files {
namespace {

constexpr std::uint64_t ns_per_ms = 1'000'000;

Result open_process(pid_t pid, unsigned flags) {
  if (pid <= 0 || (flags & ~unsigned{O_NONBLOCK}) != 0) return -EINVAL;
  const std::optional<ProcessId> process = process_with_pid(pid);
  if (!process || observe_life(*process) == Life::Reaped) return -ESRCH;
  if (const int error = inject_error({EMFILE})) return -error;
  Inode& inode = make_inode(FileKind::Process, S_IRUSR | S_IWUSR);
  inode.process = *process;
  return open_descriptor(inode, O_RDWR | O_CLOEXEC | static_cast<int>(flags));
}

int model_pidfd_open(pid_t pid, unsigned flags) {
  begin("pidfd_open", Visibility::Observes, pid, flags);
  return conclude(open_process(pid, flags), "{}", pid);
}

int events_of(const pollfd& entry) {
  if (entry.fd < 0) return 0;
  OpenFile* const file = open_file_of(entry.fd);
  if (file == nullptr) return POLLNVAL;
  constexpr int input = POLLIN | POLLRDNORM;
  constexpr int output = POLLOUT | POLLWRNORM;
  switch (file->inode.kind) {
    case FileKind::Pipe: return pipe_events(*file, entry.events);
    case FileKind::Process:
      return observe_life(file->inode.process) == Life::Running ? 0 : entry.events & input;
    case FileKind::Captured: return entry.events & output;
    default: return entry.events & (input | output);
  }
}

std::string_view spell_descriptors(std::span<const pollfd> entries) {
  if (!recording()) return {};
  std::string spelling;
  for (const pollfd& entry : entries) spelling += fmt::format("{}{}", spelling.empty() ? "" : ", ", entry.fd);
  return keep_text(spelling);
}

/// No time-out means for ever.
int wait_for_events(std::string_view operation, std::span<pollfd> entries,
                    std::optional<std::uint64_t> timeout_ns) {
  check_read(entries.data(), entries.size_bytes(), operation);
  std::uint64_t asked = 0;
  for (const pollfd& entry : entries) asked = asked * 1'000'003 + (entry.fd << 16) + entry.events;
  begin(operation, Visibility::Observes, asked);
  describe("([{}])", spell_descriptors(entries));

  const std::span<short> events = arena_array<short>(entries.size());
  Result ready = 0;
  const auto look = [&] {
    std::ranges::transform(entries, events.begin(),
                           [](const pollfd& entry) { return static_cast<short>(events_of(entry)); });
    ready = std::ranges::count_if(events, [](short found) { return found != 0; });
    return ready > 0;
  };
  if (timeout_ns == 0) {
    look();
  } else {
    Patience patience{.interruptible = true};
    if (timeout_ns) patience.deadline_ns = current_time_ns() + *timeout_ns;
    std::ranges::fill(events, 0);
    if (await(look, patience) == WaitEnd::Interrupted) ready = -EINTR;
  }
  for (std::size_t index = 0; index < entries.size(); ++index) {
    write_object(&entries[index].revents, events[index], operation);
  }
  return conclude(ready, "[{}]", spell_descriptors(entries));
}

int model_poll(pollfd* entries, nfds_t count, int timeout_ms) {
  return wait_for_events("poll", {entries, count},
                         timeout_ms < 0 ? std::nullopt : std::optional(timeout_ms * ns_per_ms));
}

int model_ppoll(pollfd* entries, nfds_t count, const timespec* timeout, const void* signal_mask) {
  if (signal_mask != nullptr) unsupported("ppoll with a signal mask");
  if (timeout == nullptr) return wait_for_events("ppoll", {entries, count}, std::nullopt);
  const timespec time = read_object(timeout, "ppoll");
  return is_valid(time) ? wait_for_events("ppoll", {entries, count}, duration_ns(time)) : fail_with(EINVAL);
}

}  // namespace

void add_poll_calls(CallTable& calls) {
  calls.add<model_pidfd_open>({"pidfd_open"}, SYS_pidfd_open);
  calls.add<model_poll>({"poll", "__poll_chk"}, SYS_poll);
  calls.add<model_ppoll>({"ppoll", "__ppoll_chk"});
}

}  // namespace shmcheck::sim::files
