// A sleeper sets its flag and then looks for work; a waker makes work and then looks at the flag. With a
// full fence in each, one sees the other. Every sleep is timed, since the dead wake nobody.
#include "shmcheck/impl/queue/neighbours.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>
#include <utility>

namespace shmcheck {
namespace {

constexpr timespec longest_sleep{.tv_sec = 0, .tv_nsec = 100'000'000};

Error rank_left(std::string_view call, int rank, Attendance how) {
  if (how == Attendance::Finished) return make_rank_error(call, rank, EPIPE, "it has finished");
  return make_rank_error(call, rank, ECANCELED, "it left without calling finish");
}

}  // namespace

Neighbours::Neighbours(HeapArray<Presence*> presences, PeerWatch peers, WaitMode mode)
    : presences_(std::move(presences)),
      peers_(std::move(peers)),
      sleeps_(should_sleep(mode, peers_.size())) {}

Result<Neighbours> Neighbours::join(const Inboxes& inboxes, PeerWatch peers, WaitMode mode) {
  auto presences = HeapArray<Presence*>::allocate(peers.size(), "the neighbours");
  if (!presences) return presences.error();
  for (std::size_t index = 0; index < peers.size(); ++index) (*presences)[index] = &inboxes.presence(index);
  // An earlier job may have set it. Start-up ends with a barrier, which publishes this.
  inboxes.presence(peers.self()).attendance.store(Attendance::Present, std::memory_order_relaxed);
  return Neighbours(std::move(*presences), std::move(peers), mode);
}

std::optional<std::size_t> Neighbours::index_of(int rank) const {
  for (std::size_t index = 0; index < size(); ++index) {
    if (peers_.rank(index) == rank) return index;
  }
  return std::nullopt;
}

void Neighbours::leave(Attendance how) {
  if (presences_.size() == 0 || std::exchange(has_left_, true)) return;
  presences_[self()]->attendance.store(how, std::memory_order_release);
  wake_all();
}

Result<void> Neighbours::check_present(std::string_view call) const {
  if (has_left_) return make_error(call, "queue", ESHUTDOWN, "this rank has finished");
  return {};
}

Attendance Neighbours::attendance(std::size_t index) const {
  return presences_[index]->attendance.load(std::memory_order_acquire);
}

Result<void> Neighbours::expect(std::string_view call, std::optional<std::size_t> index) {
  if (!index) return expect_anyone(call);
  if (*index == self()) return {};
  const auto ended = peers_.find_ended([&](std::size_t each) { return each == *index; });
  if (!ended) return ended.error();
  if (const Attendance how = attendance(*index); how != Attendance::Present)
    return rank_left(call, rank(*index), how);
  if (*ended) return rank_ended(call, rank(*index));
  return {};
}

Result<void> Neighbours::expect_all(std::string_view call, std::span<const int> indices) {
  const auto dead = peers_.find_ended([&](std::size_t index) {
    return std::ranges::count(indices, static_cast<int>(index)) != 0 &&
           attendance(index) == Attendance::Present;
  });
  if (!dead) return dead.error();
  if (const std::optional<std::size_t> index = *dead) return rank_ended(call, rank(*index));
  for (const std::size_t index : indices) {
    if (const Attendance how = attendance(index); how != Attendance::Present)
      return rank_left(call, rank(index), how);
  }
  return {};
}

bool Neighbours::is_gone(std::optional<std::size_t> index) { return !expect("wait", index); }

/// One failure is enough: the awaited message may be that rank's, and the others may wait for the answer.
Result<void> Neighbours::expect_anyone(std::string_view call) {
  const auto dead =
      peers_.find_ended([this](std::size_t index) { return attendance(index) == Attendance::Present; });
  if (!dead) return dead.error();
  if (const std::optional<std::size_t> index = *dead) return rank_ended(call, rank(*index));
  bool someone_is_present = false;
  std::optional<std::size_t> finished;
  for (std::size_t index = 0; index < size(); ++index) {
    if (index == self()) continue;
    const Attendance how = attendance(index);
    if (how == Attendance::GaveUp) return rank_left(call, rank(index), how);
    if (how == Attendance::Finished) finished = index;
    if (how == Attendance::Present) someone_is_present = true;
  }
  if (someone_is_present || !finished) return {};
  return make_rank_error(call, rank(*finished), EPIPE,
                         "it has finished, as has every other rank of this host");
}

Error Neighbours::waits_for_itself(std::string_view call) const {
  return make_rank_error(call, rank(self()), EDEADLK, "it would wait for itself");
}

void Neighbours::announce_sleep() const {
  if (!sleeps_) return;
  presences_[self()]->is_asleep.store(1, std::memory_order_relaxed);
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

void Neighbours::cancel_sleep() const {
  std::atomic<std::uint32_t>& is_asleep = presences_[self()]->is_asleep;
  if (sleeps_ && is_asleep.load(std::memory_order_relaxed) != 0)
    is_asleep.store(0, std::memory_order_relaxed);
}

void Neighbours::rest() const {
  if (sleeps_) {
    // However it ends, the caller looks again.
    syscall(SYS_futex, &presences_[self()]->is_asleep, FUTEX_WAIT, 1, &longest_sleep, nullptr, 0);
  } else {
    sched_yield();
  }
}

void Neighbours::wake_if_asleep(std::size_t index) const {
  std::atomic<std::uint32_t>& is_asleep = presences_[index]->is_asleep;
  if (index == self() || is_asleep.load(std::memory_order_relaxed) == 0) return;
  is_asleep.store(0, std::memory_order_relaxed);
  syscall(SYS_futex, &is_asleep, FUTEX_WAKE, 1, nullptr, nullptr, 0);
}

void Neighbours::wake(std::size_t index) const {
  if (!sleeps_) return;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  wake_if_asleep(index);
}

void Neighbours::wake_all() const {
  if (!sleeps_) return;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  for (std::size_t index = 0; index < size(); ++index) wake_if_asleep(index);
}

}  // namespace shmcheck
