// Active-target synchronisation: fences, and post, start, complete and wait. An operation reaches the target
// only after the target's opening call, and is complete there only in its closing call.
#include <fmt/format.h>

#include "shmcheck/sim/models/mpi/accesses.hpp"
#include "shmcheck/sim/models/mpi/deferral.hpp"
#include "shmcheck/sim/models/mpi/liberties.hpp"
#include "shmcheck/sim/models/mpi/rounds.hpp"
#include "shmcheck/sim/models/mpi/synchronisation.hpp"

namespace shmcheck::sim::mpi {
namespace {

template <class Visitor>
void for_each_member(const Window& window, const Group& group, Visitor visit) {
  for (std::uint32_t member = 0; member < window.team.size(); ++member) {
    if (group[member]) visit(member);
  }
}

void check_no_store(const Part& part, int assertions) {
  if ((assertions & MPI_MODE_NOSTORE) == 0 || !part.store) return;
  record_accesses_to(part.store->first);
  end_with_misuse("asserts MPI_MODE_NOSTORE, but the window has been written since the last synchronisation",
                  "it was written", part.store->second);
}

void before_fence(int assertions, MPI_Win handle) {
  describe_call("({})", assertion_names(assertions));
  Window* window = find_window(handle);
  if (window == nullptr ||
      !check_assertions(assertions,
                        MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED) ||
      !check_epochs({.kind = CallKind::Fence,
                     .no_precede = (assertions & MPI_MODE_NOPRECEDE) != 0,
                     .no_succeed = (assertions & MPI_MODE_NOSUCCEED) != 0})) {
    return;
  }
  Part& part = window->own_part();
  check_no_store(part, assertions);
  call().is_committed = true;
  for (const auto& [target, link] : part.links) release_claims(target);
  export_stores();
  Round& round = enter_round(window->team, {.argument = assertions});
  for (auto& [target, link] : part.links) {
    // The next epoch's operations can reach these buffers before this thread returns from the fence.
    for (const TransferPointer& transfer : link.pending_at_origin) release_buffers(*transfer);
    std::ranges::move(link.pending_at_target, std::back_inserter(round.transfers));
    link.pending_at_target.clear();
  }
  // The next epoch's operations come after this point only, so they race with what the caller does next.
  round.entries[window->team.self()].exposure = publish();
}

void check_agreement(const Window& window, const Round& round, int own) {
  for (std::uint32_t member = 0; member < window.team.size(); ++member) {
    const Round::Entry& entry = round.entries[member];
    if (const int lone = own & ~entry.argument & (MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED)) {
      end_with_misuse(text("asserts {}, which all ranks or none must", assertion_names(lone)),
                      text("rank {} does not", window.team.ranks[member]), entry.step);
    }
  }
}

/// Completes the fence's transfers at their targets. Run by the first member to return from the fence.
void settle_fence(Round& round) {
  const auto everyone = share<Clock>(pool());
  for (const Round::Entry& entry : round.entries) everyone->join(*entry.moment);
  round.everyone = everyone;
  for (const TransferPointer& transfer : round.transfers) {
    const Round::Entry& target = round.entries[transfer->target];
    transfer->at_target.add(target.exposure->now(target.thread), target.step);
  }
  round.transfers.clear();
}

void after_fence(int assertions) {
  Window& window = *call().window;
  Part& part = window.own_part();
  Round& round = leave_round();
  check_agreement(window, round, assertions);
  if (!round.everyone) settle_fence(round);

  // A fence that is known to end no epoch need not be a barrier, but in a shared window it orders accesses.
  const bool may_end_epoch =
      (assertions & MPI_MODE_NOPRECEDE) == 0 && part.last_fence &&
      (part.last_fence->entries[window.team.self()].argument & MPI_MODE_NOSUCCEED) == 0;
  if (may_end_epoch) own_clock().join(*round.everyone);
  if (window.flavour == MPI_WIN_FLAVOR_SHARED) {
    for (const Round::Entry& entry : round.entries) own_clock().join(*entry.exposure);
  }
  for (auto& [target, link] : part.links) complete_at_origin(link);
  import_updates();
  show_end_of_epoch(std::exchange(part.opening(EpochKind::Fence), call().step));
  part.last_fence = call().round;
  apply_to_epochs();
}

/// Empty if the call is refused.
std::optional<Group> begin_handshake(CallKind kind, MPI_Group handle, int assertions, int allowed,
                                     MPI_Win window_handle) {
  const Window* window = find_window(window_handle);
  const Vector<std::uint32_t>* ranks = lookup(own_rank().groups, handle);
  if (ranks == nullptr) refuse("has a group that is null, freed or invalid");
  if (window == nullptr || ranks == nullptr) return std::nullopt;
  describe_call("({{{}}}, {})", fmt::join(*ranks, ", "), assertion_names(assertions));
  Group group;
  for (const std::uint32_t rank : *ranks) {
    if (window->team.member_of(rank) == window->team.size()) {
      refuse(text("has rank {} in its group, which is not in the window's", rank));
      return std::nullopt;
    }
    group.set(window->team.member_of(rank));
  }
  if (!check_assertions(assertions, allowed) || !check_epochs({.kind = kind, .group = group}))
    return std::nullopt;
  call().is_committed = true;
  return group;
}

/// Checks a post against its start, or the reverse. `own` is the new call, `other` the peer's latest.
void check_match(const Handshake& own, const Handshake& other, std::uint32_t peer) {
  const Window& window = *call().window;
  const std::uint32_t rank = window.team.ranks[peer];
  if (own.count > other.count && window.parts[peer].closing.moment) {
    end_with_misuse(text("names rank {}, which makes no matching call", rank),
                    text("rank {} is done with the window", rank), window.parts[peer].closing.step);
  }
  if (own.count == other.count && ((own.assertions ^ other.assertions) & MPI_MODE_NOCHECK) != 0) {
    end_with_misuse("disagrees with its matching call on MPI_MODE_NOCHECK, which both or neither must assert",
                    text("that of rank {} is", rank), other.step);
  }
}

void before_post(MPI_Group handle, int assertions, MPI_Win window_handle) {
  const std::optional<Group> group =
      begin_handshake(CallKind::Post, handle, assertions,
                      MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT, window_handle);
  if (!group) return;
  Window& window = *call().window;
  check_no_store(window.own_part(), assertions);
  add_claim(window.team.self(), Claim::Kind::Exposed, false, own_clock());
  export_stores();
  const Notice posted = notice();
  for_each_member(window, *group, [&](std::uint32_t origin) {
    Link& link = window.link(origin, window.team.self());
    link.post = {posted, link.post.count + 1, assertions};
    check_match(link.post, link.start, origin);
  });
  window.own_part().opening(EpochKind::Post) = call().step;
  show_epoch(call().step, "exposure epoch");
}

void before_start(MPI_Group handle, int assertions, MPI_Win window_handle) {
  const std::optional<Group> group =
      begin_handshake(CallKind::Start, handle, assertions, MPI_MODE_NOCHECK, window_handle);
  if (!group) return;
  Window& window = *call().window;
  for_each_member(window, *group, [&](std::uint32_t target) {
    Link& link = window.link(window.team.self(), target);
    link.start = {{nullptr, call().step}, link.start.count + 1, assertions};
    check_match(link.start, link.post, target);
    if (assertions == 0) return;
    if (link.post.count != link.start.count || !own_clock().includes(*link.post.moment)) {
      end_with_misuse(text("asserts MPI_MODE_NOCHECK, but nothing orders rank {}'s MPI_Win_post before it",
                           window.team.ranks[target]));
    }
  });
  window.own_part().opening(EpochKind::Start) = call().step;
  show_epoch(call().step, "access epoch");
  if (!defer_opening(Deferrable::Start, *group, assertions == 0)) return;
  apply_to_epochs();
  call().after = [](std::uint64_t*) {};
}

void after_start() {
  see_posts();
  apply_to_epochs();
}

void before_complete(MPI_Win handle) {
  describe_call("()");
  Window* window = find_window(handle);
  if (window == nullptr || !check_epochs({CallKind::Complete})) return;
  call().is_committed = true;
  Part& part = window->own_part();
  const Group& targets = *part.epochs.started();
  for_each_member(*window, targets, [&](std::uint32_t target) { complete_at_origin(part.links[target]); });
  if (window->flavour == MPI_WIN_FLAVOR_SHARED) export_stores();
  const Notice completed = notice();
  for_each_member(*window, targets, [&](std::uint32_t target) {
    Link& link = part.links[target];
    link.complete = {completed, link.start.count};
    link.awaited = std::exchange(link.pending_at_target, {});
  });
  show_end_of_epoch(part.opening(EpochKind::Start));
}

void before_wait(MPI_Win handle) {
  describe_call("()");
  if (find_window(handle) != nullptr) check_epochs({CallKind::Wait});
}

void after_wait() {
  Window& window = *call().window;
  Part& part = window.own_part();
  for_each_member(window, *part.epochs.posted(), [&](std::uint32_t origin) {
    Link& link = window.link(origin, window.team.self());
    if (link.complete.count != link.post.count) end_with_early_return(window.team.ranks[origin]);
    learn(link.complete);
    for (const TransferPointer& transfer : std::exchange(link.awaited, {})) complete_at_target(*transfer);
  });
  release_claims(window.team.self());
  import_updates();
  show_end_of_epoch(part.opening(EpochKind::Post));
  apply_to_epochs();
}

void after_test(MPI_Win, const int* flag) {
  note_order_sensitive();
  if (*flag != 0) after_wait();
}

}  // namespace

// MPI_Win_start need not block, so the posts precede only its operations; in a shared window, the caller too.
void see_posts() {
  Window& window = *call().window;
  for_each_member(window, call().epoch_call.group, [&](std::uint32_t target) {
    const Link& link = window.link(window.team.self(), target);
    if (link.post.count != link.start.count) end_with_early_return(window.team.ranks[target]);
    window.flavour == MPI_WIN_FLAVOR_SHARED ? learn(link.post) : show_source(link.post.step);
    note_optional_wait({.post = link.post.moment});
  });
  if (window.flavour == MPI_WIN_FLAVOR_SHARED) import_updates();
}

void add_active_target_calls(Handlers& handlers) {
  handlers.add<before_fence, after_fence>(Role::Settles, {"MPI_Win_fence"});
  handlers.add<before_post, apply_to_epochs>(Role::Communicates, {"MPI_Win_post"});
  handlers.add<before_start, after_start>(Role::Accesses, {"MPI_Win_start"});
  handlers.add<before_complete, apply_to_epochs>(Role::Settles, {"MPI_Win_complete"});
  handlers.add<before_wait, after_wait>(Role::Settles, {"MPI_Win_wait"});
  handlers.add<before_wait, after_test>(Role::Settles, {"MPI_Win_test"});
}

}  // namespace shmcheck::sim::mpi
