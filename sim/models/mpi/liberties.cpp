#include "shmcheck/sim/models/mpi/liberties.hpp"

#include "shmcheck/sim/api/cells.hpp"

namespace shmcheck::sim::mpi {
namespace {

/// The keys of the choices that hold for the whole job. Traces store them.
enum Liberty : ChoiceKey { WaitsForPeers = 1, ReturnsEarly = 2, MatchesLate = 3 };

struct EndedWait : OptionalWait {
  Stamp end;
};

struct Evidence {
  struct OfRank {
    /// The calls that the rank's collective calls have waited for.
    Clock waited_for{pool()};
    /// MPI does not guarantee that all of them have begun.
    bool is_ahead = false;
    std::optional<std::uint32_t> accesses;
    bool always_waits = false;
  };

  Vector<OfRank> ranks = Vector<OfRank>(rank_count(job()));
  /// By thread, in program order.
  Map<ThreadId, Vector<EndedWait>> waits;
  Set<ChoiceKey> deferrable_starts;
  bool is_order_sensitive = false;
  /// A rank has done something that others may notice while it `is_ahead`.
  bool acts_ahead = false;
  bool cancels = false;
  bool is_judged = false;
  /// Rank 0's decision for `always_waits`, plus one.
  Cell decision;
};

ExecutionLocal<Evidence> evidence;

Evidence::OfRank& own_evidence() { return evidence.get().ranks[this_rank()]; }

std::uint32_t choose_in_call(MPIX_Question question, std::uint32_t answers) {
  begin_call("MPIX_Tool", Visibility::Observes, {static_cast<std::uint64_t>(question)});
  return choose(answers);
}

bool waits_for_peers() {
  if (!is_offered(WaitsForPeers) ||
      (!own_evidence().always_waits && choose_in_call(MPIX_WAITS_FOR_PEERS, 2) == 0))
    return false;
  add_call_detail("which waits until its peers have begun");
  return true;
}

bool fails_in_call(MPIX_Question question, std::string_view sentence) {
  begin_call("MPIX_Tool", Visibility::Observes, {static_cast<std::uint64_t>(question)});
  return fails_spuriously(sentence);
}

/// Replays the run with every optional wait made. A deadlock leaves waits that each need what comes after
/// another.
bool could_deadlock(const Map<ThreadId, Vector<EndedWait>>& waits) {
  Vector<std::span<const EndedWait>> left;
  for (const auto& [thread, own] : waits) left.emplace_back(own);
  const auto is_reached = [&](const Moment& start) {
    return start && std::ranges::none_of(
                        left, [&](auto rest) { return !rest.empty() && start->knows(rest.front().end); });
  };
  const auto can_end = [&](const OptionalWait& wait) {
    if (wait.message) return wait.message->receive && is_reached(wait.message->receive->moment);
    return wait.round ? std::ranges::all_of(wait.round->entries, is_reached, &Round::Entry::moment)
                      : is_reached(wait.post);
  };
  for (bool has_moved = true; std::exchange(has_moved, false);) {
    for (std::span<const EndedWait>& rest : left) {
      for (; !rest.empty() && can_end(rest.front()); has_moved = true) rest = rest.subspan(1);
    }
  }
  return std::ranges::any_of(left, [](auto rest) { return !rest.empty(); });
}

bool has_rival_locks(const Window& window) {
  return std::ranges::any_of(window.parts, [](const Part& part) {
    return std::ranges::any_of(part.claims, [&](const Claim& one) {
      return one.kind == Claim::Kind::Exclusive && std::ranges::any_of(part.claims, [&](const Claim& other) {
               return other.holder != one.holder && other.kind != Claim::Kind::Exposed;
             });
    });
  });
}

}  // namespace

int answer_question(MPIX_Question question, int answers) {
  switch (question) {
    case MPIX_WAITS_FOR_PEERS: return waits_for_peers() ? 1 : 0;
    case MPIX_RETURNS_EARLY: return is_offered(ReturnsEarly) && call().is_loose && call().depth == 0 ? 1 : 0;
    case MPIX_MATCHES_LATE: return is_offered(MatchesLate) ? 1 : 0;
    case MPIX_PUTS_OFF_MATCHING:
      return fails_in_call(question, "a receive stays unmatched for now, as MPI allows") ? 1 : 0;
    case MPIX_SAYS_NOT_YET:
      return !call().is_sure && fails_in_call(question, "the call says \"not yet\", as MPI allows") ? 1 : 0;
    default: return static_cast<int>(choose_in_call(question, answers));
  }
}

// A wait that ends only takes behaviours away, so the search needs just those that never do.
void end_optional_wait() { discard_if_searching(); }

// A deadlock may need a wait in every rank, which samples that choose for each call would seldom have.
void agree_on_waiting() {
  if (!is_offered(WaitsForPeers) || !job().faults.empty()) return;
  Cell& decision = evidence.get().decision;
  if (this_rank() == 0) {
    own_evidence().always_waits = choose_in_call(MPIX_WAITS_FOR_PEERS, 2) == 1;
    if (own_evidence().always_waits) discard_if_searching();
    store(decision, own_evidence().always_waits ? 2 : 1, Order::Release);
  } else {
    begin_call("MPIX_Tool", Visibility::Observes);
    own_evidence().always_waits = await_once(decision) == 2;
  }
}

void note_order_sensitive() { evidence.get().is_order_sensitive = true; }

void note_cancellation() { evidence.get().cancels = evidence.get().is_order_sensitive = true; }

void note_optional_wait(OptionalWait wait) {
  if (is_offered(WaitsForPeers)) return;
  const auto is_past = [](const Moment& start) { return start && own_clock().includes(*start); };
  const bool is_implied = wait.message ? wait.message->receive && is_past(wait.message->receive->moment)
                          : wait.round
                              ? std::ranges::all_of(wait.round->entries, is_past, &Round::Entry::moment)
                              : is_past(wait.post);
  if (!is_implied) evidence.get().waits[this_thread()].push_back({std::move(wait), now()});
}

bool note_own_steps() {
  Evidence::OfRank& own = own_evidence();
  const std::optional<std::uint32_t> before = std::exchange(own.accesses, own_access_count());
  // What other threads do is not counted, so any of them may have.
  const bool has_acted = process_is_threaded() || (before && before != own.accesses);
  evidence.get().is_order_sensitive |= has_acted;
  evidence.get().acts_ahead |= has_acted && own.is_ahead;
  return has_acted;
}

// A collective call of the whole job lets nobody go on who has not waited for the same calls.
void note_influence() {
  const Call& open = call();
  if (!open.round || open.team->size() != rank_count(job()))
    evidence.get().acts_ahead |= own_evidence().is_ahead;
}

void note_return() {
  const Call& open = call();
  Evidence::OfRank& own = own_evidence();
  if (open.round && !open.is_nonblocking) {
    note_optional_wait({.round = open.round});
    for (const Round::Entry& entry : open.round->entries) {
      if (open.is_loose && entry.moment) own.waited_for.join(*entry.moment);
    }
  }
  own.is_ahead = !own_clock().includes(own.waited_for);
}

void note_deferrable_start(ChoiceKey start) { evidence.get().deferrable_starts.insert(start); }

void judge_liberties() {
  Evidence& shown = evidence.get();
  if (std::exchange(shown.is_judged, true)) return;
  if (could_deadlock(shown.waits)) require_choice(WaitsForPeers);
  if (shown.cancels) require_choice(MatchesLate);
  Set<ChoiceKey> early = shown.deferrable_starts;
  if (shown.acts_ahead) early.insert(ReturnsEarly);
  for (const Window* window : world().windows) {
    if (!has_rival_locks(*window)) continue;
    shown.is_order_sensitive = true;
    early.insert(window->deferrable_locks.begin(), window->deferrable_locks.end());
  }
  if (!shown.is_order_sensitive) return;
  // These need the monitor in every rank, and a fault may stop it.
  if (job().faults.empty()) {
    std::ranges::for_each(early, require_choice);
  } else if (!early.empty()) {
    assume(
        "With faults, a blocking MPI collective waits for all its ranks, and no lock or start is deferred.");
  }
  if (!world().windows.empty()) {
    assume(
        "An MPI fence waits for all ranks, MPI_Win_complete for the posts and MPI_Win_lock_all for its "
        "locks, "
        "and an accumulate is delayed only with its lock or start.");
  }
  if (!world().windows.empty() ||
      std::ranges::any_of(world().ranks, [](const Rank& rank) { return rank.teams.size() > 2; }))
    assume("An MPI call that makes a window or a communicator waits for all its ranks.");
}

}  // namespace shmcheck::sim::mpi
