// Opens and polls the pidfds of a group.
#include "shmcheck/impl/barrier/peer_watch.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "shmcheck/impl/base/retry.hpp"

namespace shmcheck {

Error rank_ended(std::string_view call, int rank) {
  return make_rank_error(call, rank, ESRCH, "it died or exited too early");
}

PeerWatch::PeerWatch(HeapArray<int> ranks, HeapArray<pollfd> pidfds, std::size_t self)
    : ranks_(std::move(ranks)), pidfds_(std::move(pidfds)), self_(self) {
  std::fill_n(pidfds_.data(), pidfds_.size(), pollfd{.fd = -1, .events = POLLIN});
}

PeerWatch::~PeerWatch() {
  for (const pollfd& pidfd : std::span(pidfds_.data(), pidfds_.size())) {
    if (pidfd.fd >= 0) close(pidfd.fd);
  }
}

Result<PeerWatch> PeerWatch::open(std::span<const Member> members, std::size_t self) {
  if (self >= members.size()) return make_error("watch", "peers", EINVAL, "the caller is not a member");
  auto ranks = HeapArray<int>::allocate(members.size(), "the peers' ranks");
  if (!ranks) return ranks.error();
  auto pidfds = HeapArray<pollfd>::allocate(members.size(), "the peers' pidfds");
  if (!pidfds) return pidfds.error();

  PeerWatch watch(std::move(*ranks), std::move(*pidfds), self);
  for (std::size_t index = 0; index < members.size(); ++index) {
    const Member& member = members[index];
    watch.ranks_[index] = member.rank;
    if (index == self) continue;
    const auto fd = static_cast<int>(syscall(SYS_pidfd_open, member.pid, 0));
    if (fd < 0) {
      const int code = errno;
      // Older kernels say EINVAL for a process that is reaped during the call.
      if (code == ESRCH || code == EINVAL) return rank_ended("pidfd_open", member.rank);
      return make_error("pidfd_open", FixedString<31>::of("pid ", member.pid).view(), code);
    }
    watch.pidfds_[index].fd = fd;
  }
  return watch;
}

Result<void> PeerWatch::poll_from(std::size_t first, std::span<pollfd> batch) const {
  std::copy_n(&pidfds_[first], batch.size(), batch.begin());
  if (retry_interrupted([batch] { return poll(batch.data(), batch.size(), 0); }) < 0) {
    return make_error("poll", "the peers' pidfds", errno);
  }
  return {};
}

}  // namespace shmcheck
