// A window's synchronisation: fences, post and start, locks and flushes.
#include <cerrno>

#include "shmcheck/impl/window/window.hpp"

namespace shmcheck {

/// An operation in a segment is carried out when it is made, and only needs to become visible.
Result<void> Window::finish_operations(std::string_view call, std::optional<int> member,
                                       Completion completion) {
  if (is_in_segment()) return {};
  const int first = member.value_or(0);
  const int end = member ? first + 1 : team_->size();
  return await(call, [&] {
    for (int each = first; each < end; ++each) {
      if (!courier_.has_answered(each, courier_.asked(each))) return false;
      if (completion == Completion::AtTarget && !courier_.has_receipt_of(each)) return false;
    }
    return true;
  });
}

Result<void> Window::report_refusals(std::string_view call, std::optional<int> member) {
  Result<void> last;
  for (int each = 0; kind_ == WindowKind::Dynamic && each < team_->size(); ++each) {
    if (each != member.value_or(each)) continue;
    if (Result<void> taken = courier_.take_refusal(call, each); !taken) last = taken;
  }
  return last;
}

Result<void> Window::fence(const FenceOptions& options) {
  if (!status_) return status_;
  if (is_exposed_ || (is_accessing() && access_ != Access::Fenced))
    return out_of_turn("fence", "an epoch of another kind is open");
  if (options.ends_nothing && access_ == Access::Fenced) return out_of_turn("fence", "operations precede it");
  if (Result<void> met = keep_failure(is_in_segment() ? team_->barrier("fence") : courier_.settle("fence"));
      !met)
    return met;
  access_ = options.starts_nothing ? Access::None : Access::AfterFence;
  return report_refusals("fence", std::nullopt);
}

// Each pair counts its epochs. So a post counts only for the origins that it names, and a post that is early
// waits for their next start on that target.
Result<void> Window::post(std::span<const int> origins) {
  if (!status_) return status_;
  for (const int origin : origins) {
    if (Result<void> known = check_member("post", origin); !known) return known;
  }
  if (is_exposed_ || access_ == Access::Fenced) return out_of_turn("post", "an exposure epoch is open");
  if (peers_[team_->self()].lock) return out_of_turn("post", "the window is locked");
  is_exposed_ = true;
  if (access_ == Access::AfterFence) access_ = Access::None;
  for (const int origin : origins) {
    Peer& peer = peers_[origin];
    if (std::exchange(peer.is_posted, true)) continue;
    notices(team_->self(), origin).posts.publish(++peer.posts);
    team_->endpoint().wake(team_->ranks().subspan(origin, 1));
  }
  return {};
}

Result<void> Window::start(std::span<const int> targets) {
  if (!status_) return status_;
  for (const int target : targets) {
    if (Result<void> known = check_member("start", target); !known) return known;
  }
  if (is_accessing()) return out_of_turn("start", "an access epoch is open");
  access_ = Access::Started;
  for (const int target : targets) {
    if (!std::exchange(peers_[target].is_started, true)) ++peers_[target].starts;
  }
  return synchronise("start", [&] {
    for (const int target : targets) {
      if (notices(target, team_->self()).posts.observe() != peers_[target].starts) return false;
    }
    return true;
  });
}

Result<void> Window::complete() {
  if (!status_) return status_;
  if (access_ != Access::Started) return out_of_turn("complete", "no epoch has been started");
  if (Result<void> done = finish_operations("complete", std::nullopt, Completion::AtOrigin); !done)
    return done;
  for (int target = 0; target < team_->size(); ++target) {
    if (!std::exchange(peers_[target].is_started, false)) continue;
    Notices& own = notices(team_->self(), target);
    own.sent = courier_.sent(target);
    own.completions.publish(peers_[target].starts);
    team_->endpoint().wake(team_->ranks().subspan(target, 1));
  }
  access_ = Access::None;
  return report_refusals("complete", std::nullopt);
}

bool Window::have_origins_completed() const {
  for (int origin = 0; origin < team_->size(); ++origin) {
    if (!peers_[origin].is_posted) continue;
    const Notices& theirs = notices(origin, team_->self());
    if (theirs.completions.observe() != peers_[origin].posts) return false;
    if (!is_in_segment() && !courier_.has_served(origin, theirs.sent)) return false;
  }
  return true;
}

void Window::end_exposure() {
  for (int origin = 0; origin < team_->size(); ++origin) peers_[origin].is_posted = false;
  is_exposed_ = false;
}

Result<void> Window::wait() {
  if (!status_) return status_;
  if (!is_exposed_) return out_of_turn("wait", "no epoch has been posted");
  if (Result<void> done = synchronise("wait", [&] { return have_origins_completed(); }); !done) return done;
  end_exposure();
  return {};
}

Result<bool> Window::test() {
  if (!status_) return status_.error();
  if (!is_exposed_) return out_of_turn("test", "no epoch has been posted");
  const Result<bool> done =
      team_->endpoint().test("test", team_->ranks(), [&] { return have_origins_completed(); });
  if (!done) return fail(done.error());
  if (*done) end_exposure();
  return *done;
}

Result<void> Window::take_lock(std::string_view call, LockKind kind, int member, bool is_uncontended) {
  if (!is_uncontended) {
    if (Result<void> taken = keep_failure(locks().acquire(call, kind, member)); !taken) return taken;
  }
  peers_[member].lock = kind;
  peers_[member].is_lock_taken = !is_uncontended;
  ++locks_held_;
  return {};
}

void Window::drop_lock(int member) {
  Peer& peer = peers_[member];
  if (std::exchange(peer.is_lock_taken, false)) locks().release(*peer.lock, member);
  peer.lock.reset();
  if (--locks_held_ == 0) access_ = Access::None;
}

Result<void> Window::lock(LockKind kind, int member, bool is_uncontended) {
  if (Result<void> known = check_member("lock", member); !known) return known;
  if (is_accessing() && access_ != Access::Locked)
    return out_of_turn("lock", "an access epoch of another kind is open");
  if (peers_[member].lock) return out_of_turn("lock", "the caller has already locked that target");
  if (is_exposed_ && member == team_->self()) return out_of_turn("lock", "the window is exposed");
  Result<void> taken = take_lock("lock", kind, member, is_uncontended);
  // Only now, since another thread may have dropped the last lock while this one waited.
  access_ = Access::Locked;
  return taken;
}

Result<void> Window::lock_all(bool is_uncontended) {
  if (!status_) return status_;
  if (is_accessing()) return out_of_turn("lock_all", "an access epoch is open");
  if (is_exposed_) return out_of_turn("lock_all", "the window is exposed");
  access_ = Access::LockedAll;
  for (int member = 0; member < team_->size(); ++member) {
    if (Result<void> taken = take_lock("lock_all", LockKind::Shared, member, is_uncontended); !taken)
      return taken;
  }
  return {};
}

Result<void> Window::unlock(int member) {
  if (Result<void> passive = check_passive("unlock", member); !passive) return passive;
  if (access_ != Access::Locked) return out_of_turn("unlock", "the epoch is that of lock_all");
  Result<void> flushed = flush_as("unlock", member, Completion::AtTarget);
  if (status_) drop_lock(member);
  return flushed;
}

Result<void> Window::unlock_all() {
  if (!status_) return status_;
  if (access_ != Access::LockedAll) return out_of_turn("unlock_all", "lock_all has not been called");
  Result<void> flushed = flush_as("unlock_all", std::nullopt, Completion::AtTarget);
  for (int member = 0; status_ && member < team_->size(); ++member) drop_lock(member);
  return flushed;
}

inline Result<void> Window::check_passive(std::string_view call, std::optional<int> member) const {
  if (Result<void> known = check_member(call, member.value_or(0)); !known) return known;
  if (member ? peers_[*member].lock.has_value() : locks_held_ != 0) return {};
  return out_of_turn(call, member ? "the caller has not locked that target" : "the caller holds no lock");
}

// A target that polls its own memory with these calls must serve its origins, so they make progress.
Result<void> Window::flush_as(std::string_view call, std::optional<int> member, Completion completion) {
  if (Result<void> passive = check_passive(call, member); !passive) return passive;
  if (Result<void> served = keep_failure(team_->endpoint().progress()); !served) return served;
  full_fence();
  if (is_in_segment()) return {};
  if (Result<void> done = finish_operations(call, member, completion); !done) return done;
  return report_refusals(call, member);
}

[[gnu::flatten]] Result<void> Window::flush(int member) {
  return flush_as("flush", member, Completion::AtTarget);
}

Result<void> Window::flush_all() { return flush_as("flush_all", std::nullopt, Completion::AtTarget); }

[[gnu::flatten]] Result<void> Window::flush_local(int member) {
  return flush_as("flush_local", member, Completion::AtOrigin);
}

Result<void> Window::flush_local_all() {
  return flush_as("flush_local_all", std::nullopt, Completion::AtOrigin);
}

Result<void> Window::sync() {
  if (Result<void> passive = check_passive("sync", std::nullopt); !passive) return passive;
  if (Result<void> served = keep_failure(team_->endpoint().progress()); !served) return served;
  full_fence();
  return {};
}

}  // namespace shmcheck
