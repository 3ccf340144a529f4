// A sense-reversing barrier with flags that only their owner writes.
//
// A member arrives by flipping its flag and waits for the root's flag to flip. The root flips its own once
// it has seen all the others flip. With no shared counter the order of arrival leaves no mark, and the
// flags tell who is missing. Every sleep is timed, so a peer that dies before it wakes us only costs time.
//
// Odd and even rounds have separate flags. So a late wake from one round does not disturb a sleeper of the
// next, and a member that is a round ahead still shows that it has been here.
#include "shmcheck/impl/barrier/barrier.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <ctime>
#include <utility>

namespace shmcheck {
namespace {

constexpr std::size_t root = 0;
constexpr timespec sleep_between_checks{.tv_sec = 0, .tv_nsec = 100'000'000};

}  // namespace

bool should_sleep(WaitMode mode, std::size_t members) {
  if (mode != WaitMode::Automatic) return mode == WaitMode::Sleep;
  return std::cmp_greater(members, sysconf(_SC_NPROCESSORS_ONLN));
}

Barrier::Barrier(std::byte* memory, PeerWatch peers, WaitMode mode)
    : memory_(memory),
      peers_(std::move(peers)),
      sleeps_(peers_.size() > 1 && should_sleep(mode, peers_.size())) {}

Barrier::Word& Barrier::flag(std::size_t member) const {
  return reinterpret_cast<Word*>(memory_ + member * cache_line_bytes)[parity_];
}

/// Zero, or one more than the rank because of which a member gave up.
Barrier::Word& Barrier::abandoned() const {
  return *reinterpret_cast<Word*>(memory_ + peers_.size() * cache_line_bytes);
}

bool Barrier::has_signalled(std::size_t member) const {
  return flag(member).load(std::memory_order_acquire) == sense_;
}

Result<void> Barrier::wait(const Deadline& deadline) {
  if (!status_) return status_;
  parity_ ^= 1;
  if (parity_ == 0) sense_ ^= 1;
  if (peers_.self() != root) {
    signal();
    return await(root, deadline);
  }
  for (std::size_t member = root + 1; member < peers_.size(); ++member) {
    if (Result<void> arrived = await(member, deadline); !arrived) return arrived;
  }
  signal();
  return {};
}

void Barrier::signal() {
  Word& own = flag(peers_.self());
  own.store(sense_, std::memory_order_release);
  if (sleeps_) syscall(SYS_futex, &own, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

Result<void> Barrier::await(std::size_t member, const Deadline& deadline) {
  while (true) {
    const Result<bool> signalled = sleeps_ ? sleep_for(member) : spin_for(member);
    if (signalled && *signalled) return {};
    const Result<void> healthy = signalled ? look_for_failure(deadline) : signalled.error();
    if (!healthy) {
      // The trouble may belong to the next round. Whoever saw it then also sees the root's flag.
      if (has_signalled(member)) return {};
      fail(healthy.error());
      return healthy;
    }
    if (!sleeps_) sched_yield();
  }
}

/// False if it is time to look for a failure.
bool Barrier::spin_for(std::size_t member) const {
  for (int turn = 0; turn < spins_between_checks; ++turn) {
    if (has_signalled(member)) return true;
    pause_processor();
  }
  return false;
}

/// False if it is time to look for a failure. That includes EINTR, or frequent signals would put it off for
/// ever.
Result<bool> Barrier::sleep_for(std::size_t member) const {
  // The kernel looks at the flag before it sleeps, and that call is cheap beside a round's context switches.
  do {
    if (syscall(SYS_futex, &flag(member), FUTEX_WAIT, sense_ ^ 1, &sleep_between_checks, nullptr, 0) == 0)
      continue;
    if (errno == ETIMEDOUT || errno == EINTR) return false;
    if (errno != EAGAIN) return make_error("futex", "barrier", errno);
  } while (!has_signalled(member));
  return true;
}

Result<void> Barrier::look_for_failure(const Deadline& deadline) {
  // The root comes last among the suspects: it does not signal if it leaves because of another's death.
  const auto ended = peers_.find_ended([this](std::size_t member) { return !has_signalled(member); });
  if (!ended) return ended.error();
  if (const std::uint32_t blamed = abandoned().load(std::memory_order_acquire); blamed != 0) {
    return make_rank_error("barrier", static_cast<int>(blamed - 1), ECANCELED,
                           "it was late or a call of its own failed");
  }
  if (const std::optional<std::size_t> member = *ended) return rank_ended("barrier", peers_.rank(*member));
  if (deadline && std::chrono::steady_clock::now() >= *deadline) {
    return make_rank_error("barrier", peers_.rank(first_missing()), ETIMEDOUT,
                           "it had not arrived by the deadline");
  }
  return {};
}

std::size_t Barrier::first_missing() const {
  for (std::size_t member = root + 1; member < peers_.size(); ++member) {
    if (!has_signalled(member)) return member;
  }
  return root;
}

void Barrier::fail(const Error& error) {
  status_ = error;
  const bool peers_see_it_too = error.code == ESRCH || error.code == ECANCELED;
  if (peers_see_it_too) return;
  const int blamed = error.rank.value_or(peers_.rank(peers_.self()));
  abandoned().store(static_cast<std::uint32_t>(blamed) + 1, std::memory_order_release);
}

}  // namespace shmcheck
