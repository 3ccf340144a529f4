// Waiting for descriptors: poll, select and their p forms, and the pidfds that tell of a process's death.
#include "shmcheck/sim/models/kernel/files/poll.hpp"

#include <poll.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <vector>

#include "shmcheck/sim/api/clock.hpp"
#include "shmcheck/sim/api/descriptor_numbers.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/clocks.hpp"
#include "shmcheck/sim/models/kernel/files/operations.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"

namespace shmcheck::sim::files {
namespace {

Result open_process(pid_t pid, unsigned flags) {
  if (pid <= 0 || (flags & ~unsigned{O_NONBLOCK}) != 0) return -EINVAL;
  const std::optional<ProcessId> process = process_with_pid(pid);
  if (!process) return -ESRCH;
  if (const int error = inject_error({EMFILE})) return -error;
  Inode& inode = make_inode(FileKind::Process, S_IRUSR | S_IWUSR);
  inode.process = *process;
  return open_descriptor(inode, O_RDWR | O_CLOEXEC | static_cast<int>(flags));
}

int model_pidfd_open(pid_t pid, unsigned flags) {
  begin("pidfd_open", Visibility::Observes, pid, flags);
  return conclude(open_process(pid, flags), "{}", pid);
}

int pidfd_events(OpenFile& file, int wanted) {
  const ProcessId process = file.inode.process;
  return process == model::none || observe_life(process) == Life::Running ? 0
                                                                          : wanted & (POLLIN | POLLRDNORM);
}

int events_of(const pollfd& entry) {
  if (entry.fd < 0) return 0;
  OpenFile* const file = open_file_of(entry.fd);
  return file == nullptr ? POLLNVAL : operations_of(file->inode).poll(*file, entry.events);
}

std::string_view spell_descriptors(std::span<const pollfd> entries) {
  if (!recording()) return {};
  std::string spelling;
  for (const pollfd& entry : entries) spelling += fmt::format("{}{}", spelling.empty() ? "" : ", ", entry.fd);
  return keep_text(spelling);
}

/// Waits, for ever without a time-out, until some entry `is_wanted`. `entries` is not the program's memory.
Result wait_for_events(std::string_view operation, std::span<pollfd> entries, const PollLimits& limits,
                       FunctionRef<bool(const pollfd&)> is_wanted) {
  std::uint64_t asked = 0;
  for (const pollfd& entry : entries) asked = asked * 1'000'003 + (entry.fd << 16) + entry.events;
  begin(operation, Visibility::Observes, asked);
  describe("([{}])", spell_descriptors(entries));

  Result ready = 0;
  const auto look = [&] {
    ready = 0;
    for (pollfd& entry : entries) {
      entry.revents = static_cast<short>(events_of(entry));
      ready += is_wanted(entry) ? 1 : 0;
    }
    return ready > 0;
  };
  if (limits.timeout_ns == 0 && !limits.mask) {
    look();
    return ready;
  }
  WaitEnd end = WaitEnd::Done;
  with_signal_mask(limits.mask, [&] { end = await(look, limits.patience()); });
  return end == WaitEnd::Interrupted ? -EINTR : ready;
}

int poll_call(std::string_view operation, std::span<pollfd> given, const PollLimits& limits) {
  check_read(given.data(), given.size_bytes(), operation);
  const std::span<pollfd> entries = arena_array<pollfd>(given.size());
  std::ranges::transform(given, entries.begin(), [](const pollfd& entry) {
    return pollfd{entry.fd, entry.events};
  });
  const Result ready =
      wait_for_events(operation, entries, limits, [](const pollfd& entry) { return entry.revents != 0; });
  for (std::size_t index = 0; index < entries.size(); ++index)
    write_object(&given[index].revents, entries[index].revents, operation);
  return conclude(ready, "[{}]", spell_descriptors(entries));
}

int model_poll(pollfd* entries, nfds_t count, int timeout_ms) {
  return poll_call("poll", {entries, count}, limits_in_ms(timeout_ms, nullptr, "poll"));
}

int model_ppoll(pollfd* entries, nfds_t count, const timespec* timeout, const sigset_t* mask) {
  const std::optional<PollLimits> limits = read_limits(timeout, mask, "ppoll");
  return limits ? poll_call("ppoll", {entries, count}, *limits) : fail_with(EINVAL);
}

/// Whether `select` leaves the descriptor in its set. Each entry asks for one kind of event.
bool is_selected(const pollfd& entry) {
  const int implied = entry.events == POLLIN ? POLLHUP | POLLERR : entry.events == POLLOUT ? POLLERR : 0;
  return (entry.revents & (entry.events | implied | POLLNVAL)) != 0;
}

int select_call(int count, fd_set* reading, fd_set* writing, fd_set* urgent, const PollLimits& limits) {
  if (count < 0) return fail_with(EINVAL);
  if (count > FD_SETSIZE) require_lowest_numbers();
  // Linux looks no further than its table of descriptors.
  count = std::min(count, FD_SETSIZE);
  const std::array<std::pair<fd_set*, short>, 3> sets{
      {{reading, POLLIN}, {writing, POLLOUT}, {urgent, POLLPRI}}};
  auto& entries = make<std::pmr::vector<pollfd>>(arena());
  for (const auto& [set, event] : sets) {
    if (set == nullptr) continue;
    check_read(set, (count + NFDBITS - 1) / NFDBITS * sizeof(fd_mask), "select");
    for (int descriptor = 0; descriptor < count; ++descriptor) {
      if (FD_ISSET(descriptor, set)) entries.push_back({descriptor, event});
    }
  }
  Result ready =
      wait_for_events("select", entries, limits, [](const pollfd& entry) { return is_selected(entry); });
  if (std::ranges::count(entries, POLLNVAL, &pollfd::revents) != 0) ready = -EBADF;
  for (const pollfd& entry : entries) {
    if (ready < 0 || is_selected(entry)) continue;
    fd_set* const set = std::ranges::find(sets, entry.events, &std::pair<fd_set*, short>::second)->first;
    check_write(&set->fds_bits[entry.fd / NFDBITS], sizeof(fd_mask), "select");
    FD_CLR(entry.fd, set);
  }
  return conclude(ready, "[{}]", spell_descriptors(entries));
}

int model_select(int count, fd_set* reading, fd_set* writing, fd_set* urgent, timeval* timeout) {
  constexpr long ns_per_us = 1'000;
  if (timeout == nullptr) return select_call(count, reading, writing, urgent, {});
  const timeval time = read_object(timeout, "select");
  if (time.tv_sec < 0 || time.tv_usec < 0) return fail_with(EINVAL);
  const std::uint64_t timeout_ns = duration_ns({time.tv_sec, time.tv_usec * ns_per_us});
  const std::uint64_t deadline = current_time_ns() + timeout_ns;
  const int ready = select_call(count, reading, writing, urgent, {timeout_ns});
  const timespec left = to_timespec(deadline - std::min(deadline, current_time_ns()));
  write_object(timeout, timeval{left.tv_sec, left.tv_nsec / ns_per_us}, "select");
  return ready;
}

int model_pselect(int count, fd_set* reading, fd_set* writing, fd_set* urgent, const timespec* timeout,
                  const sigset_t* mask) {
  const std::optional<PollLimits> limits = read_limits(timeout, mask, "pselect");
  return limits ? select_call(count, reading, writing, urgent, *limits) : fail_with(EINVAL);
}

}  // namespace

Patience PollLimits::patience() const {
  Patience patience{.interruptible = true, .on_signal = OnSignal::Ends};
  if (timeout_ns) patience.deadline_ns = current_time_ns() + *timeout_ns;
  return patience;
}

PollLimits limits_in_ms(int timeout_ms, const sigset_t* mask, std::string_view operation) {
  constexpr std::uint64_t ns_per_ms = 1'000'000;
  return {timeout_ms < 0 ? std::nullopt : std::optional(timeout_ms * ns_per_ms),
          mask == nullptr ? std::nullopt : std::optional(read_signal_set(mask, operation))};
}

std::optional<PollLimits> read_limits(const timespec* timeout, const sigset_t* mask,
                                      std::string_view operation) {
  PollLimits limits = limits_in_ms(-1, mask, operation);
  if (timeout == nullptr) return limits;
  const timespec time = read_object(timeout, operation);
  limits.timeout_ns = duration_ns(time);
  return is_valid(time) ? std::optional(limits) : std::nullopt;
}

const FileOperations pidfd_operations{
    .type = 0, .can_seek = false, .write = refuse_write, .poll = pidfd_events};

void add_poll_calls(Imports& imports) {
  add_system_call<model_pidfd_open>(imports, SYS_pidfd_open, {"pidfd_open"});
  add_system_call<model_poll>(imports, SYS_poll, {"poll", "__poll_chk"});
  add_system_call<model_select>(imports, SYS_select, {"select"});
  imports.model("pselect", model_pselect);
  imports.model({"ppoll", "__ppoll_chk"}, model_ppoll);
}

}  // namespace shmcheck::sim::files
