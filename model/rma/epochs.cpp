// Which calls each state of the epochs allows, and what they make of it.
#include "shmcheck/model/rma/epochs.hpp"

namespace shmcheck::model::rma {
namespace {

constexpr Misuse unfenced{"comes while operations still wait for their closing MPI_Win_fence",
                          EpochKind::Fence};

std::optional<Misuse> unless(bool holds, std::string_view reason) {
  return holds ? std::nullopt : std::optional(Misuse{reason});
}

std::optional<Misuse> either(const std::optional<Misuse>& first, const std::optional<Misuse>& second) {
  return first ? first : second;
}

}  // namespace

std::optional<Misuse> Epochs::open_access() const {
  if (fence_ == Fence::Used) return unfenced;
  if (started_) return Misuse{"comes before MPI_Win_complete has closed the access epoch", EpochKind::Start};
  if (all_locked_) return Misuse{"comes before MPI_Win_unlock_all has closed the epoch", EpochKind::LockAll};
  if (locked_.any()) return Misuse{"comes before MPI_Win_unlock has closed the epoch", EpochKind::Lock};
  return std::nullopt;
}

std::optional<Misuse> Epochs::open_exposure() const {
  if (!posted_) return std::nullopt;
  return Misuse{"comes before MPI_Win_wait has closed the exposure epoch", EpochKind::Post};
}

std::optional<EpochKind> Epochs::access_to(std::uint32_t target) const {
  if (all_locked_) return EpochKind::LockAll;
  if (locked_[target]) return EpochKind::Lock;
  if (started_ && (*started_)[target]) return EpochKind::Start;
  if (fence_ != Fence::None) return EpochKind::Fence;
  return std::nullopt;
}

std::optional<Misuse> Epochs::misuse_of_operation(const EpochCall& call) const {
  if (access_to(call.target)) {
    return unless(
        call.kind == CallKind::Operation || !started_,
        "needs an epoch of MPI_Win_lock or MPI_Win_lock_all, as every operation with a request does");
  }
  if (started_) return Misuse{"has a target outside the group of MPI_Win_start", EpochKind::Start};
  if (locked_.any()) return Misuse{"has a target that is not locked", EpochKind::Lock};
  return Misuse{"is outside every access epoch: MPI_Win_fence, MPI_Win_start or a lock must open one"};
}

std::optional<Misuse> Epochs::misuse_of_lock(std::uint32_t target) const {
  if (locked_[target]) return Misuse{"has a target that this process has locked already", EpochKind::Lock};
  return either(locked_.any() ? std::nullopt : open_access(),
                target == own_rank_ ? open_exposure() : std::nullopt);
}

std::optional<Misuse> Epochs::misuse(const EpochCall& call) const {
  switch (call.kind) {
    case CallKind::Operation:
    case CallKind::RequestOperation: return misuse_of_operation(call);
    case CallKind::Fence:
      if (fence_ != Fence::Used) return either(open_access(), open_exposure());
      if (!call.no_precede) return std::nullopt;
      return Misuse{"asserts MPI_MODE_NOPRECEDE, but completes operations", EpochKind::Fence};
    case CallKind::Post:
      return either(fence_ == Fence::Used || all_locked_ || locked_[own_rank_] ? open_access() : std::nullopt,
                    open_exposure());
    case CallKind::Start: return open_access();
    case CallKind::Complete: return unless(started_.has_value(), "has no MPI_Win_start before it");
    case CallKind::Wait: return unless(posted_.has_value(), "has no MPI_Win_post before it");
    case CallKind::Lock: return misuse_of_lock(call.target);
    case CallKind::Unlock:
      return unless(locked_[call.target], "has a target that MPI_Win_lock has not locked");
    case CallKind::UnlockAll: return unless(all_locked_, "has no MPI_Win_lock_all before it");
    case CallKind::Flush:
      return unless(all_locked_ || locked_[call.target], "has a target that is not locked");
    case CallKind::FlushAll:
    case CallKind::Sync: return unless(is_passive(), "needs an epoch of MPI_Win_lock or MPI_Win_lock_all");
    case CallKind::LockAll:
    case CallKind::Free: return either(open_access(), open_exposure());
  }
  return std::nullopt;
}

void Epochs::apply(const EpochCall& call) {
  switch (call.kind) {
    case CallKind::Operation:
    case CallKind::RequestOperation:
      if (fence_ == Fence::Offered) fence_ = Fence::Used;
      return;
    case CallKind::Fence: fence_ = call.no_succeed ? Fence::None : Fence::Offered; return;
    case CallKind::Flush:
    case CallKind::FlushAll:
    case CallKind::Sync: return;
    case CallKind::Post: posted_ = call.group; break;
    case CallKind::Start: started_ = call.group; break;
    case CallKind::Complete: started_.reset(); break;
    case CallKind::Wait: posted_.reset(); break;
    case CallKind::Lock: locked_.set(call.target); break;
    case CallKind::Unlock: locked_.reset(call.target); break;
    case CallKind::LockAll: all_locked_ = true; break;
    case CallKind::UnlockAll: all_locked_ = false; break;
    case CallKind::Free: break;
  }
  fence_ = Fence::None;
}

}  // namespace shmcheck::model::rma
