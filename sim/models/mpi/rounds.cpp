#include "shmcheck/sim/models/mpi/rounds.hpp"

#include "shmcheck/sim/models/mpi/buffers.hpp"

namespace shmcheck::sim::mpi {
namespace {

[[noreturn]] void end_with_disagreement(const Round::Entry& own, std::string_view reason,
                                        std::string_view remark, StepMark other) {
  // The open call may be the wait for a nonblocking one.
  call().name = own.name;
  call().step = own.step;
  end_with_misuse(reason, remark, other);
}

/// `verbs` say what the caller and the other rank do with their items.
void check_share(const Round::Entry& own, const Items* mine, const Items* theirs, std::uint32_t rank,
                 StepMark step, std::pair<std::string_view, std::string_view> verbs) {
  if (mine == nullptr || theirs == nullptr ||
      (mine->bytes() == theirs->bytes() && have_same_signature(*mine, *theirs)))
    return;
  end_with_disagreement(own, text("{} {}, which rank {} does not match", verbs.first, name_of(*mine), rank),
                        text("rank {} {} {}", rank, verbs.second, name_of(*theirs)), step);
}

}  // namespace

Team* find_team(MPI_Comm communicator) {
  if (Team** team = lookup(own_rank().communicators, communicator)) return *team;
  refuse(own_rank().communicators.empty() ? "comes before MPI_Init or after MPI_Finalize"
                                          : "has a communicator that is null, freed or invalid");
  return nullptr;
}

Round& enter_round(Team& team, Round::Entry entry) {
  Call& open = call();
  const std::uint32_t self = team.self();
  if (const auto* last = lookup(team.last_calls, self); last != nullptr && !own_clock().knows(last->first)) {
    end_with_misuse(
        "may run at the same time as another thread's collective call on the same communicator or window",
        "the other call is", last->second);
  }
  team.last_calls[self] = {{}, open.step};
  const std::uint64_t number = team.calls[self]++;
  std::shared_ptr<Round>& round = team.rounds[number];
  if (!round) (round = share<Round>())->entries.resize(team.size());
  open.team = &team;
  open.round = round;
  static_cast<Notice&>(entry) = notice();
  entry.name = open.name;
  entry.thread = this_thread();
  round->entries[self] = std::move(entry);
  if (++round->entered == team.size()) team.rounds.erase(number);
  // Otherwise the library may yet return the error, or refuse one of the calls for another reason.
  if (!world().handles_errors) check_entries(team, *open.round);
  return *open.round;
}

void check_entries(const Team& team, const Round& round) {
  const std::uint32_t self = team.self();
  const Round::Entry& own = round.entries[self];
  for (std::uint32_t member = 0; member < team.size(); ++member) {
    const Round::Entry& entry = round.entries[member];
    const std::uint32_t rank = team.ranks[member];
    if (!entry.moment) continue;
    if (entry.name != own.name)
      end_with_disagreement(own, "meets another collective call", text("rank {} calls {}", rank, entry.name),
                            entry.step);
    if (own.root && entry.root && own.root != entry.root)
      end_with_disagreement(own, text("has rank {} as its root, but not in all ranks", team.ranks[*own.root]),
                            text("rank {} has rank {}", rank, team.ranks[*entry.root]), entry.step);
    if (own.op && entry.op && own.op != entry.op)
      end_with_disagreement(own, "has an operator that is not the same in all ranks",
                            text("rank {} has another", rank), entry.step);
    check_share(own, own.gives.of(member), entry.gets.of(self), rank, entry.step, {"gives", "expects"});
    check_share(own, own.gets.of(member), entry.gives.of(self), rank, entry.step, {"expects", "gives"});
  }
}

Round& leave_round() {
  const Call& open = call();
  for (std::uint32_t member = 0; member < open.team->size(); ++member) {
    if (!open.round->entries[member].moment) end_with_early_return(open.team->ranks[member]);
  }
  if (world().handles_errors) check_entries(*open.team, *open.round);
  return *open.round;
}

void take_back_round() {
  const Call& open = call();
  --open.team->calls[open.team->self()];
  --open.round->entered;
  open.round->entries[open.team->self()] = {};
}

void learn_from_all(const Round& round) {
  for (const Round::Entry& entry : round.entries) own_clock().join(*entry.moment);
}

}  // namespace shmcheck::sim::mpi
