// epoll. An instance is one interned list of interests, and a wait polls each of their files.
//
// Linux keeps the files that have woken it in a list of their own, in the order of their wake-ups. Here every
// order is explored instead, and an edge-triggered interest remembers how often its file had woken waiters.
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <vector>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/files/operations.hpp"
#include "shmcheck/sim/models/kernel/files/poll.hpp"

namespace shmcheck::sim::files {
namespace {

constexpr std::uint32_t hang_ups = EPOLLERR | EPOLLHUP | EPOLLRDHUP;
constexpr std::uint32_t epoll_modes = EPOLLET | EPOLLONESHOT | EPOLLWAKEUP;

struct Interest {
  /// The file's first hold. With `descriptor` it is the key, even once that number has been closed.
  Id file;
  int descriptor;
  /// Only modes, once an EPOLLONESHOT interest has been reported.
  std::uint32_t events;
  std::uint64_t data;
  /// For EPOLLET: the file's edges and hang-ups at the latest report; 0 if there was none.
  std::uint64_t reported = 0;
  /// For how many calls it has been ready without fitting. The longest goes first, so that none starves.
  std::uint64_t passes = 0;
};

using Interests = std::pmr::vector<Interest>;

struct ReadyInterest {
  std::size_t index;
  std::uint32_t events;
  std::uint64_t stamp;
  std::uint64_t passes;
};

using ReadyInterests = std::pmr::vector<ReadyInterest>;

ExecutionLocal<ArenaMap<std::pair<Id, int>, Cell>> edge_counts;

std::uint64_t edges_of(const OpenFile& file, std::uint32_t events) {
  const Inode& inode = file.inode;
  Value edges = 0;
  if (file.readable() && (events & (EPOLLIN | EPOLLRDNORM)) != 0)
    edges += load(edge_counts.get()[{inode.id, POLLIN}]);
  if (file.writable() && (events & (EPOLLOUT | EPOLLWRNORM)) != 0)
    edges += load(edge_counts.get()[{inode.id, POLLOUT}]);
  return static_cast<std::uint64_t>(edges);
}

std::optional<ReadyInterest> poll_interest(const Interest& interest, std::size_t index) {
  const std::uint32_t wanted = interest.events & ~epoll_modes;
  if (wanted == 0) return std::nullopt;
  OpenFile& file = file_of_hold(interest.file);
  const bool is_by_edge = (interest.events & EPOLLET) != 0;
  // Edges first: one that comes after the file has been polled must be reported later.
  const std::uint64_t edges = is_by_edge ? edges_of(file, wanted) : 0;
  const auto found =
      static_cast<std::uint32_t>(operations_of(file.inode).poll(file, static_cast<int>(wanted | hang_ups)));
  // An error that has been collected is no edge.
  const std::uint32_t ends = found & ((found & EPOLLHUP) != 0 ? hang_ups & ~EPOLLERR : hang_ups);
  const std::uint64_t stamp = is_by_edge ? (edges + 1) << 16 | ends : 0;
  if ((found & wanted) != 0 && (!is_by_edge || stamp != interest.reported) && is_still_open(interest.file))
    return ReadyInterest{index, found & wanted, stamp, interest.passes};
  return std::nullopt;
}

// Linux notes each file as it becomes ready. So those before a ready one are polled again, since they may
// have become ready first.
void find_ready(Value list, ReadyInterests& ready) {
  ready.clear();
  const std::span<const Interest> interests = interned_as<Interest>(list);
  for (std::size_t end = interests.size(); end != 0;) {
    std::size_t polled_too_early = 0;
    for (std::size_t index = 0; index < end; ++index) {
      if (std::ranges::count(ready, index, &ReadyInterest::index) != 0) continue;
      if (const std::optional<ReadyInterest> found = poll_interest(interests[index], index)) {
        ready.push_back(*found);
        polled_too_early = index;
      }
    }
    end = polled_too_early;
  }
}

/// The list after the first `count` of `ready` have been reported.
Value after_report(Value list, const ReadyInterests& ready, std::size_t count) {
  Interests interests(interned_as<Interest>(list).begin(), interned_as<Interest>(list).end(), arena());
  for (Interest& interest : interests) interest.passes = 0;
  for (const ReadyInterest& report : std::span(ready).first(count)) {
    Interest& interest = interests[report.index];
    interest.reported = report.stamp;
    if ((interest.events & EPOLLONESHOT) != 0) interest.events &= epoll_modes;
  }
  for (const ReadyInterest& left : std::span(ready).subspan(count))
    interests[left.index].passes = left.passes + 1;
  return intern(std::as_bytes(std::span(interests)));
}

Result wait_for_interests(int descriptor, epoll_event* events, int room, const PollLimits& limits) {
  if (room <= 0) return -EINVAL;
  OpenFile* const file = open_file_of(descriptor);
  if (file == nullptr || file->inode.kind != FileKind::Epoll) return file == nullptr ? -EBADF : -EINVAL;
  auto& ready = make<ReadyInterests>(arena());
  Value list = 0;
  const auto look = [&] {
    find_ready(list = load(file->inode.counts, Order::Acquire), ready);
    return !ready.empty();
  };
  Result error = 0;
  if (limits.timeout_ns == 0) {
    look();
  } else {
    with_signal_mask(limits.mask, [&] { error = wait_on(descriptor, *file, look, limits.patience()); });
  }
  if (ready.empty()) return error == -EAGAIN ? 0 : error;

  const std::size_t count = std::min<std::size_t>(room, ready.size());
  std::ranges::sort(ready, {}, [](const ReadyInterest& each) { return std::pair(~each.passes, each.index); });
  for (auto next = ready.begin(); next != ready.begin() + static_cast<std::ptrdiff_t>(count); ++next) {
    const auto equals = std::ranges::count(next, ready.end(), next->passes, &ReadyInterest::passes);
    const auto chosen = next + choose(static_cast<std::uint32_t>(equals));
    std::rotate(next, chosen, chosen + 1);
  }
  const Value changed = after_report(list, ready, count);
  const auto change = [&](Value old) { return write_if(old == list, changed); };
  // The list changed while the files were polled. The search also runs this whole call after that change.
  if (changed != list && update(file->inode.counts, Order::Relaxed, change) != list) discard_execution();
  check_write(events, count * sizeof *events, "epoll_wait");
  for (std::size_t index = 0; index < count; ++index)
    events[index] = {ready[index].events, {.u64 = interned_as<Interest>(list)[ready[index].index].data}};
  return static_cast<Result>(count);
}

int epoll_call(int descriptor, epoll_event* events, int room, const PollLimits& limits) {
  begin("epoll_wait", Visibility::Observes, descriptor, room);
  describe("({})", descriptor);
  return conclude(wait_for_interests(descriptor, events, room, limits), "{}", descriptor);
}

int model_epoll_pwait(int descriptor, epoll_event* events, int room, int timeout_ms, const sigset_t* mask) {
  return epoll_call(descriptor, events, room, limits_in_ms(timeout_ms, mask, "epoll_wait"));
}

int model_epoll_wait(int descriptor, epoll_event* events, int room, int timeout_ms) {
  return model_epoll_pwait(descriptor, events, room, timeout_ms, nullptr);
}

int model_epoll_pwait2(int descriptor, epoll_event* events, int room, const timespec* timeout,
                       const sigset_t* mask) {
  const std::optional<PollLimits> limits = read_limits(timeout, mask, "epoll_wait");
  return limits ? epoll_call(descriptor, events, room, *limits) : fail_with(EINVAL);
}

bool watches_instance(Inode& inode, const Inode& instance) {
  return &inode == &instance ||
         (inode.kind == FileKind::Epoll &&
          std::ranges::any_of(interned_as<Interest>(load(inode.counts)), [&](const Interest& interest) {
            return watches_instance(file_of_hold(interest.file).inode, instance) &&
                   is_still_open(interest.file);
          }));
}

Result change_interest(int instance, int operation, int descriptor, epoll_event event) {
  const Found found = find_open(instance);
  OpenFile* const file = found.error != 0 ? nullptr : open_file_of(descriptor);
  if (file == nullptr) return -EBADF;
  if (operations_of(file->inode).can_seek) return -EPERM;
  if (found.inode->kind != FileKind::Epoll || found.inode == &file->inode) return -EINVAL;
  if (operation != EPOLL_CTL_ADD && operation != EPOLL_CTL_MOD && operation != EPOLL_CTL_DEL) return -EINVAL;
  if ((event.events & EPOLLEXCLUSIVE) != 0) unsupported("EPOLLEXCLUSIVE");
  if ((event.events & EPOLLET) != 0) {
    if (file->inode.kind == FileKind::Signals || file->inode.kind == FileKind::Epoll)
      unsupported("EPOLLET for a signalfd or another epoll");
    if (!refinements().counts_edges) require_refinements({.counts_edges = true});
  }
  if (operation == EPOLL_CTL_ADD) {
    if (watches_instance(file->inode, *found.inode)) return -ELOOP;
    if (const int error = inject_error({ENOMEM})) return -error;
  }
  file->published = true;
  const Interest wanted{file->first_hold->id, descriptor, event.events | EPOLLERR | EPOLLHUP, event.data.u64};
  Result result = 0;
  update(found.inode->counts, Order::Release, [&](Value old) {
    Interests interests(interned_as<Interest>(old).begin(), interned_as<Interest>(old).end(), arena());
    const auto known = std::ranges::find_if(interests, [&](const Interest& interest) {
      return interest.file == wanted.file && interest.descriptor == descriptor;
    });
    const bool is_known = known != interests.end();
    result = operation == EPOLL_CTL_ADD ? (is_known ? -EEXIST : 0) : (is_known ? 0 : -ENOENT);
    if (result != 0) return std::optional<Value>();
    if (operation == EPOLL_CTL_ADD) interests.push_back(wanted);
    if (operation == EPOLL_CTL_MOD) *known = wanted;
    if (operation == EPOLL_CTL_DEL) interests.erase(known);
    return std::optional(intern(std::as_bytes(std::span(interests))));
  });
  return result;
}

int model_epoll_ctl(int instance, int operation, int descriptor, const epoll_event* given) {
  const epoll_event event = operation == EPOLL_CTL_DEL ? epoll_event{} : read_object(given, "epoll_ctl");
  const std::uint32_t events = event.events;
  begin("epoll_ctl", Visibility::Changes, instance, operation, descriptor, events);
  const std::string_view verb = operation == EPOLL_CTL_ADD   ? "add"
                                : operation == EPOLL_CTL_DEL ? "delete"
                                                             : "modify";
  return conclude(change_interest(instance, operation, descriptor, event), "{}, {} {}, {}", instance, verb,
                  descriptor,
                  spell_flags(static_cast<int>(events), {{EPOLLIN, "EPOLLIN"},
                                                         {EPOLLOUT, "EPOLLOUT"},
                                                         {EPOLLRDHUP, "EPOLLRDHUP"},
                                                         {EPOLLONESHOT, "EPOLLONESHOT"},
                                                         {static_cast<int>(EPOLLET), "EPOLLET"}}));
}

int model_epoll_create1(int flags) {
  begin("epoll_create", Visibility::Observes, flags);
  if ((flags & ~EPOLL_CLOEXEC) != 0) return conclude(-EINVAL, "");
  if (const int error = inject_error({EMFILE})) return conclude(-error, "");
  return conclude(open_descriptor(make_inode(FileKind::Epoll, S_IRUSR | S_IWUSR), O_RDWR | flags), "");
}

int model_epoll_create(int size) { return size <= 0 ? fail_with(EINVAL) : model_epoll_create1(0); }

int epoll_events(OpenFile& file, int wanted) {
  auto& ready = make<ReadyInterests>(arena());
  find_ready(load(file.inode.counts, Order::Acquire), ready);
  return ready.empty() ? 0 : wanted & (POLLIN | POLLRDNORM);
}

}  // namespace

const FileOperations epoll_operations{
    .type = 0, .can_seek = false, .write = refuse_write, .poll = epoll_events};

void note_edge(const Inode& inode, int event) {
  if (refinements().counts_edges)
    update(edge_counts.get()[{inode.id, event}], Order::Relaxed,
           [](Value edges) { return std::optional(edges + 1); });
}

void add_epoll_calls(Imports& imports) {
  add_system_call<model_epoll_create>(imports, SYS_epoll_create, {"epoll_create"});
  add_system_call<model_epoll_create1>(imports, SYS_epoll_create1, {"epoll_create1"});
  add_system_call<model_epoll_ctl>(imports, SYS_epoll_ctl, {"epoll_ctl"});
  add_system_call<model_epoll_wait>(imports, SYS_epoll_wait, {"epoll_wait"});
  add_system_call<model_epoll_pwait>(imports, SYS_epoll_pwait, {"epoll_pwait"});
  add_system_call<model_epoll_pwait2>(imports, SYS_epoll_pwait2, {"epoll_pwait2"});
}

}  // namespace shmcheck::sim::files
