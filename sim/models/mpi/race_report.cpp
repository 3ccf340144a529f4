// Says where two accesses race, and which synchronisation is missing.
#include "shmcheck/sim/models/mpi/accesses.hpp"
#include "shmcheck/sim/models/mpi/synchronisation.hpp"

namespace shmcheck::sim::mpi {
namespace {

using model::rma::Access;
using model::rma::Hazard;
using model::rma::Side;

bool is_one_sided(const Access& access) { return access.operation && access.operation->epoch; }

/// Empty if the byte lies in no window.
std::string_view place_in_window(std::uint64_t identity, const Access& preferred) {
  std::string_view place;
  for (const Window* window : world().windows) {
    if (preferred.side == Side::Target && preferred.operation->window != layout::address(window)) continue;
    for (std::uint32_t member = 0; member < window->team.size(); ++member) {
      for (const Area& area : window->parts[member].areas) {
        if (!area.identities().holds({identity, identity + 1})) continue;
        place = text("byte {} of rank {}'s {}", identity - area.identity, window->team.ranks[member],
                     window->flavour == MPI_WIN_FLAVOR_DYNAMIC ? "attached memory" : "window");
      }
    }
  }
  return place;
}

bool is_same_thread(const Access& one, const Access& other) {
  const model::Step* first = recorded_step(one.note);
  const model::Step* second = recorded_step(other.note);
  return first != nullptr && second != nullptr && first->lane == second->lane;
}

void note_access(const Access& access) {
  const model::Step* step = recorded_step(access.note);
  if (step == nullptr) return;
  const bool is_plain = step->operation == "read" || step->operation == "write";
  add_note(text("{} {} it{}{}", lane_name(*step), access.writes ? "writes" : "reads",
                is_plain ? "" : " with ", is_plain ? "" : step->operation),
           access.note);
}

std::string_view what_completes(const Access& access) {
  const model::rma::Operation& operation = *access.operation;
  const bool is_local = access.side == Side::Origin || !access.writes;
  if (!operation.epoch) return "MPI_Wait, or an MPI_Test that succeeds";
  if (operation.has_request && is_local) return "MPI_Wait, or the end of its epoch";
  switch (*operation.epoch) {
    case EpochKind::Fence: return is_local ? "the next MPI_Win_fence" : "the target's next MPI_Win_fence";
    case EpochKind::Start:
      return is_local ? "MPI_Win_complete" : "MPI_Win_complete and the target's MPI_Win_wait";
    case EpochKind::Lock:
      return is_local ? "MPI_Win_flush_local, MPI_Win_flush or MPI_Win_unlock"
                      : "MPI_Win_flush or MPI_Win_unlock";
    default: return is_local ? "a flush or MPI_Win_unlock_all" : "MPI_Win_flush(_all) or MPI_Win_unlock_all";
  }
}

std::string_view what_orders(const Access& earlier, const Access& later) {
  const Access& operation = is_one_sided(earlier) || !is_one_sided(later) ? earlier : later;
  if (earlier.process == later.process && operation.side != Side::Target)
    return "the two threads must synchronise, as by a mutex or a join";
  if (operation.side == Side::Target && operation.operation->epoch == EpochKind::Fence) {
    return completion_of(operation).is_pending() ? "an MPI_Win_fence is missing between them"
                                                 : "after that fence, an MPI_Barrier is missing";
  }
  if (operation.side == Side::Target && operation.operation->epoch == EpochKind::Start)
    return "the other access must come before the target's MPI_Win_post, or after its MPI_Win_wait";
  return "an MPI_Barrier or a message is missing between them, or locks of which one is exclusive";
}

void note_missing_order(const Access& earlier, const Access& later) {
  const Access& open = earlier.operation ? earlier : later;
  if (open.operation) {
    const model::rma::Completion& completion = completion_of(open);
    const std::string_view where = open.side == Side::Origin ? "" : " at its target";
    if (completion.is_pending()) {
      add_note(text("the {} is not complete{} until {}", open.operation->name, where, what_completes(open)),
               none);
      if (earlier.operation && is_same_thread(earlier, later)) return;
    } else if (const model::Step* step = recorded_step(completion.note())) {
      add_note(text("the {} completes{} only in {}'s {}", open.operation->name, where, lane_name(*step),
                    step->operation),
               completion.note());
    }
  }
  add_note(text("nothing orders the two: {}", what_orders(earlier, later)), none);
}

void note_hazard(Hazard hazard, const Access& earlier, const Access& later) {
  const auto not_atomic = [](std::string_view reason) {
    add_note(text("accumulates are atomic with each other only {}", reason), none);
  };
  switch (hazard) {
    case Hazard::Unordered: break;
    case Hazard::OtherWindow: not_atomic("through the same window"); break;
    case Hazard::OtherType: not_atomic("if they have the same basic type"); break;
    case Hazard::OtherBoundaries: not_atomic("if their elements have the same boundaries"); break;
    case Hazard::OtherOperator: not_atomic("with the same operator or MPI_NO_OP"); break;
    case Hazard::StoreNotPublic:
      return add_note("they are ordered, but MPI_Win_sync or an unlock must follow the store first", none);
    case Hazard::CopyNotUpdated:
      return add_note("they are ordered, but MPI_Win_sync or a lock must come just before the second", none);
  }
  note_missing_order(earlier, later);
}

}  // namespace

void end_with_rma_race(const model::rma::Race& race, const Access& later) {
  const Access& earlier = *race.earlier;
  if (later.operation && earlier.operation &&
      (earlier.operation == later.operation || earlier.operation == call().result))
    end_with_misuse("has buffers that overlap");
  record_accesses_to(race.byte);
  if (later.side == Side::Program && later.is_atomic) record_atomic();
  note_access(earlier);
  note_access(later);
  note_hazard(race.hazard, earlier, later);

  std::string_view place = place_in_window(race.byte, earlier.side == Side::Target ? earlier : later);
  const Access& buffer = earlier.side == Side::Origin ? earlier : later;
  if (buffer.side == Side::Origin && earlier.side != Side::Target && later.side != Side::Target)
    place = text("a buffer of {}", buffer.operation->name);
  if (!is_one_sided(earlier) && !is_one_sided(later) && earlier.process == later.process) {
    end_with_explained_finding(model::BugKind::MpiUsage,
                               text("{} is used before the call is complete", place),
                               {earlier.note, later.note});
  }
  end_with_explained_finding(model::BugKind::RmaRace, place, {earlier.note, later.note});
}

}  // namespace shmcheck::sim::mpi
