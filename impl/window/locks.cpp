// Writers draw tickets. A reader draws none: it notes in a word of its own how many writers came before it,
// and waits for those. Later writers wait until that word is 0 again. So readers write to no common line,
// and their order leaves no mark. A writer for which nobody waits hands its ticket back, so a rank that polls
// under either kind of lock leaves the memory as it found it.
#include "shmcheck/impl/window/locks.hpp"

namespace shmcheck {

Locks::Turns& Locks::turns(int target) const {
  return *reinterpret_cast<Turns*>(memory_ + target * row_bytes(team_.size()));
}

/// 0, or one more than the first ticket that must wait for the reader.
Signal& Locks::place(int reader, int target) const {
  return reinterpret_cast<Signal*>(&turns(reader) + 1)[target];
}

void Locks::wake() const { team_.endpoint().wake(team_.ranks()); }

bool Locks::has_reader_before(std::uint64_t ticket, int target) const {
  for (int reader = 0; reader < team_.size(); ++reader) {
    const std::uint64_t held = reader == team_.self() ? 0 : place(reader, target).observe();
    if (held != 0 && held - 1 <= ticket) return true;
  }
  return false;
}

Result<void> Locks::acquire(std::string_view call, LockKind kind, int target) const {
  Turns& writers = turns(target);
  if (kind == LockKind::Exclusive) {
    const std::uint64_t ticket = writers.requested.increment();
    full_fence();
    return team_.endpoint().wait(call, team_.ranks(), [&] {
      return !has_reader_before(ticket, target) && writers.released.observe() == ticket;
    });
  }
  Signal& own = place(team_.self(), target);
  while (true) {
    // Until it has counted the writers, it holds back all of them.
    own.publish(1);
    full_fence();
    const std::uint64_t earlier = writers.requested.observe();
    if (earlier == 0) return {};
    own.publish(earlier + 1);
    wake();
    // The last of them may have missed this reader and handed its ticket back. The next one cannot miss it.
    bool is_granted = false;
    Result<void> waited = team_.endpoint().wait(call, team_.ranks(), [&] {
      is_granted = writers.released.observe() == earlier;
      return is_granted || writers.requested.observe() < earlier;
    });
    if (!waited || is_granted) return waited;
  }
}

void Locks::release(LockKind kind, int target) const {
  if (kind == LockKind::Exclusive) {
    Turns& writers = turns(target);
    const std::uint64_t ticket = writers.released.observe();
    full_fence();
    if (has_reader_before(UINT64_MAX, target) || !writers.requested.take_back(ticket))
      writers.released.publish(ticket + 1);
  } else {
    place(team_.self(), target).publish(0);
  }
  wake();
}

Result<void> Locks::guard(std::string_view call, int target) const {
  Signal& guard = turns(target).guard;
  while (!guard.claim()) {
    if (Result<void> free = team_.endpoint().wait(call, team_.ranks(), [&] { return guard.observe() == 0; });
        !free)
      return free;
  }
  return {};
}

void Locks::unguard(int target) const {
  turns(target).guard.publish(0);
  wake();
}

}  // namespace shmcheck
