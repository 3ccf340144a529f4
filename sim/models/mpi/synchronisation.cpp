#include "shmcheck/sim/models/mpi/synchronisation.hpp"
#include "shmcheck/sim/models/mpi/accesses.hpp"
#include "shmcheck/sim/models/mpi/variables.hpp"

namespace shmcheck::sim::mpi {
namespace {

StepMark opening_of(Part& part, EpochKind kind) {
  if (kind != EpochKind::Lock) return part.opening(kind);
  const std::uint32_t asked = call().epoch_call.target;
  std::uint32_t target = part.epochs.locked()[asked] ? asked : 0;
  while (!part.epochs.locked()[target]) ++target;
  return part.links[target].lock_step;
}

void check_claims(const Claim& held, const Claim& wanted, std::uint32_t target) {
  const Team& team = call().window->team;
  const auto is_either = [&](Claim::Kind kind) { return held.kind == kind || wanted.kind == kind; };
  const auto report = [&](std::string_view reason) {
    end_with_misuse(text("{} (rank {}'s)", reason, team.ranks[target]),
                    text("nothing orders it with the epoch of rank {}", team.ranks[held.holder]), held.step);
  };
  if (is_either(Claim::Kind::Exposed)) {
    if (held.kind != wanted.kind) report("may find a window locked and exposed at once");
  } else if (is_either(Claim::Kind::Exclusive) && (held.is_unchecked || wanted.is_unchecked)) {
    report("may meet a conflicting lock, although MPI_MODE_NOCHECK says that there is none on the window");
  }
}

}  // namespace

Window* find_window(MPI_Win handle) {
  Window** window = lookup(own_rank().windows, handle);
  if (window == nullptr) refuse("has a window that is null, freed or invalid");
  if (window != nullptr && is_in_dead_frame((*window)->own_part().base)) {
    end_with_misuse("has a window over a local variable of a function that has returned", "it was created",
                    (*window)->own_part().creation);
  }
  return call().window = window == nullptr ? nullptr : *window;
}

bool check_target(const Window& window, int rank) {
  if (!window.team.has(rank))
    refuse(text("has the target {}, but the window has {} ranks", rank, window.team.size()));
  return window.team.has(rank);
}

bool check_assertions(int assertions, int allowed) {
  if ((assertions & ~allowed) != 0)
    refuse(text("has the assertions {}, but allows only {}", assertions, assertion_names(allowed)));
  return (assertions & ~allowed) == 0;
}

std::string assertion_names(int assertions) {
  constexpr std::pair<int, std::string_view> all[]{{MPI_MODE_NOCHECK, "NOCHECK"},
                                                   {MPI_MODE_NOSTORE, "NOSTORE"},
                                                   {MPI_MODE_NOPUT, "NOPUT"},
                                                   {MPI_MODE_NOPRECEDE, "NOPRECEDE"},
                                                   {MPI_MODE_NOSUCCEED, "NOSUCCEED"}};
  std::string names;
  for (const auto& [bit, name] : all) {
    if ((assertions & bit) != 0) names.append(names.empty() ? "" : " | ").append(name);
  }
  return names.empty() ? "0" : names;
}

bool check_epochs(const model::rma::EpochCall& epoch_call) {
  Part& part = call().window->own_part();
  call().epoch_call = epoch_call;
  const std::optional<model::rma::Misuse> misuse = part.epochs.misuse(epoch_call);
  if (!misuse) return true;
  const Round::Entry* fence =
      part.last_fence ? &part.last_fence->entries[call().window->team.self()] : nullptr;
  if (misuse->obstacle) {
    refuse(misuse->reason, "the open epoch began", opening_of(part, *misuse->obstacle));
  } else if (epoch_call.kind == CallKind::Operation && fence != nullptr &&
             (fence->argument & MPI_MODE_NOSUCCEED) != 0) {
    refuse(misuse->reason, "the last fence asserts MPI_MODE_NOSUCCEED", fence->step);
  } else {
    refuse(misuse->reason);
  }
  return false;
}

void apply_to_epochs() {
  const Call& open = call();
  Part& part = open.window->own_part();
  part.epochs.apply(open.epoch_call);
  if (open.epoch_call.kind != CallKind::Operation && open.epoch_call.kind != CallKind::RequestOperation)
    part.store.reset();
}

bool check_closing(Window& window) {
  call().window = &window;
  if (!check_epochs({CallKind::Free})) return false;
  const std::uint32_t self = window.team.self();
  for (std::uint32_t peer = 0; peer < window.team.size(); ++peer) {
    const Link* out = lookup(window.parts[self].links, peer);
    const Link* in = lookup(window.parts[peer].links, self);
    if (out != nullptr && out->post.count > out->start.count) {
      end_with_misuse("comes without the MPI_Win_start that a post waits for",
                      text("rank {} posts to it", window.team.ranks[peer]), out->post.step);
    }
    if (in != nullptr && in->start.count > in->post.count) {
      end_with_misuse("comes without the MPI_Win_post that a start waits for",
                      text("rank {} starts an epoch on it", window.team.ranks[peer]), in->start.step);
    }
  }
  export_stores();
  window.own_part().closing = notice();
  return true;
}

void show_epoch(StepMark opening, std::string_view name) {
  if (opening != none) recorded_step(opening)->epoch = model::Epoch{std::string(name)};
}

void show_end_of_epoch(StepMark opening) {
  if (opening == none) return;
  std::optional<model::Epoch>& epoch = recorded_step(opening)->epoch;
  if (epoch) epoch->end = call().step;
}

void add_claim(std::uint32_t target, Claim::Kind kind, bool is_unchecked, const Clock& past) {
  Window& window = *call().window;
  const Claim wanted{window.team.self(), kind, is_unchecked, call().step};
  Vector<Claim>& claims = window.parts[target].claims;
  std::erase_if(claims, [&](const Claim& held) {
    return held.holder == wanted.holder && held.kind == kind && held.is_unchecked == is_unchecked;
  });
  for (const Claim& held : claims) {
    if (!past.knows(held.released)) check_claims(held, wanted, target);
  }
  claims.push_back(wanted);
}

void release_claims(std::uint32_t target) {
  Window& window = *call().window;
  for (Claim& claim : window.parts[target].claims) {
    if (claim.holder == window.team.self() && claim.released == Stamp{}) claim.released = now();
  }
}

void complete_at_origin(Link& link) {
  for (const TransferPointer& transfer : link.pending_at_origin) complete_at_origin(*transfer);
  link.pending_at_origin.clear();
}

}  // namespace shmcheck::sim::mpi
