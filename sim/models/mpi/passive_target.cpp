// Locks and flushes. An unlock precedes the next lock that conflicts with it.
#include "shmcheck/sim/models/mpi/accesses.hpp"
#include "shmcheck/sim/models/mpi/deferral.hpp"
#include "shmcheck/sim/models/mpi/synchronisation.hpp"

namespace shmcheck::sim::mpi {
namespace {

/// Whether there is anything to do; a call on `MPI_PROC_NULL` does nothing.
bool begin_on_target(CallKind kind, int rank, MPI_Win handle) {
  const Window* window = find_window(handle);
  return window != nullptr && rank != MPI_PROC_NULL && check_target(*window, rank) &&
         check_epochs({kind, static_cast<std::uint32_t>(rank)});
}

bool begin_on_all(CallKind kind, MPI_Win handle) {
  describe_call("()");
  return find_window(handle) != nullptr && check_epochs({kind});
}

void complete_everywhere(Link& link) {
  complete_at_origin(link);
  for (const TransferPointer& transfer : link.pending_at_target) complete_at_target(*transfer);
  link.pending_at_target.clear();
}

void check_lock(int assertions) {
  if (check_assertions(assertions, MPI_MODE_NOCHECK) && !call().window->own_part().allows_locks)
    end_with_misuse("locks a window that has the hint no_locks");
}

void acquire(std::uint32_t target, bool is_exclusive, int assertions, const Clock& before) {
  Window& window = *call().window;
  const Part& part = window.parts[target];
  add_claim(target, is_exclusive ? Claim::Kind::Exclusive : Claim::Kind::Shared, assertions != 0, before);
  window.own_part().links[target].is_exclusive = is_exclusive;
  window.own_part().links[target].is_unchecked = assertions != 0;
  if (assertions != 0) return;
  if (part.exclusive_unlock.moment) learn(part.exclusive_unlock);
  if (is_exclusive) own_clock().join(part.unlocks);
}

// Complete the epoch's operations before the library unlocks, since the next holder may run at once.
void prepare_release(std::uint32_t target) {
  call().is_committed = true;
  Link& link = call().window->own_part().links[target];
  for (const TransferPointer& transfer : link.pending_at_origin) release_buffers(*transfer);
  for (const TransferPointer& transfer : link.pending_at_target) complete_at_target(*transfer);
  release_claims(target);
}

void release(std::uint32_t target, const Notice& unlock) {
  Window& window = *call().window;
  const Link& link = window.own_part().links[target];
  if (link.is_unchecked) return;
  window.parts[target].unlocks.join(*unlock.moment);
  if (link.is_exclusive) window.parts[target].exclusive_unlock = unlock;
}

void open_lock_epoch(int kind, int rank) {
  call().window->own_part().links[rank].lock_step = call().step;
  if (recording())
    show_epoch(call().step,
               text("{} lock on rank {}", kind == MPI_LOCK_EXCLUSIVE ? "exclusive" : "shared", rank));
  apply_to_epochs();
}

void before_lock(int kind, int rank, int assertions, MPI_Win handle) {
  describe_call("({}, rank {}{})", kind == MPI_LOCK_EXCLUSIVE ? "exclusive" : "shared", rank,
                assertions == MPI_MODE_NOCHECK ? ", NOCHECK" : "");
  if (kind != MPI_LOCK_EXCLUSIVE && kind != MPI_LOCK_SHARED)
    return refuse(text("has the unknown lock type {}", kind));
  if (!begin_on_target(CallKind::Lock, rank, handle)) return;
  check_lock(assertions);
  if (defer_opening(Deferrable::Lock, Group().set(rank), assertions == 0)) open_lock_epoch(kind, rank);
}

void after_lock(int kind, int rank, int assertions) {
  if (rank == MPI_PROC_NULL) return;
  acquire(rank, kind == MPI_LOCK_EXCLUSIVE, assertions, own_clock());
  import_updates();
  open_lock_epoch(kind, rank);
}

void before_unlock(int rank, MPI_Win handle) {
  describe_call("(rank {})", rank);
  if (!begin_on_target(CallKind::Unlock, rank, handle)) return;
  prepare_release(rank);
  export_stores();
  release(rank, notice());
  show_end_of_epoch(call().window->own_part().links[rank].lock_step);
}

void before_lock_all(int assertions, MPI_Win handle) {
  if (begin_on_all(CallKind::LockAll, handle)) check_lock(assertions);
  describe_call("({})", assertion_names(assertions));
}

void after_lock_all(int assertions) {
  Window& window = *call().window;
  const Clock before = own_clock();
  for (std::uint32_t target = 0; target < window.team.size(); ++target)
    acquire(target, false, assertions, before);
  import_updates();
  window.own_part().opening(EpochKind::LockAll) = call().step;
  show_epoch(call().step, "shared lock on all");
  apply_to_epochs();
}

void before_unlock_all(MPI_Win handle) {
  if (!begin_on_all(CallKind::UnlockAll, handle)) return;
  Part& part = call().window->own_part();
  for (const auto& [target, link] : part.links) prepare_release(target);
  export_stores();
  const Notice unlock = notice();
  for (const auto& [target, link] : part.links) release(target, unlock);
  show_end_of_epoch(part.opening(EpochKind::LockAll));
}

void before_flush(int rank, MPI_Win handle) {
  describe_call("(rank {})", rank);
  begin_on_target(CallKind::Flush, rank, handle);
}

void before_flush_all(MPI_Win handle) { begin_on_all(CallKind::FlushAll, handle); }

template <void (*Complete)(Link&)>
void complete_one(int rank) {
  if (rank == MPI_PROC_NULL) return;
  Complete(call().window->own_part().links[rank]);
  apply_to_epochs();
}

template <void (*Complete)(Link&)>
void complete_all() {
  for (auto& [target, link] : call().window->own_part().links) Complete(link);
  apply_to_epochs();
}

void before_sync(MPI_Win handle) { begin_on_all(CallKind::Sync, handle); }

void after_sync() {
  export_stores();
  import_updates();
  apply_to_epochs();
}

}  // namespace

void take_lock(int kind, int rank) {
  acquire(rank, kind == MPI_LOCK_EXCLUSIVE, 0, own_clock());
  import_updates();
}

void add_passive_target_calls(Handlers& handlers) {
  handlers.add<before_lock, after_lock>(Role::Accesses, {"MPI_Win_lock"});
  handlers.add<before_unlock, complete_one<complete_everywhere>>(Role::Settles, {"MPI_Win_unlock"});
  handlers.add<before_lock_all, after_lock_all>(Role::Settles, {"MPI_Win_lock_all"});
  handlers.add<before_unlock_all, complete_all<complete_everywhere>>(Role::Settles, {"MPI_Win_unlock_all"});
  handlers.add<before_flush, complete_one<complete_everywhere>>(Role::Settles, {"MPI_Win_flush"});
  handlers.add<before_flush, complete_one<complete_at_origin>>(Role::Settles, {"MPI_Win_flush_local"});
  handlers.add<before_flush_all, complete_all<complete_everywhere>>(Role::Settles, {"MPI_Win_flush_all"});
  handlers.add<before_flush_all, complete_all<complete_at_origin>>(Role::Settles,
                                                                   {"MPI_Win_flush_local_all"});
  handlers.add<before_sync, after_sync>(Role::Settles, {"MPI_Win_sync"});
}

}  // namespace shmcheck::sim::mpi
