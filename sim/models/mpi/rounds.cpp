#include "shmcheck/sim/models/mpi/rounds.hpp"

namespace shmcheck::sim::mpi {

Team* find_team(MPI_Comm communicator) {
  if (Team** team = lookup(own_rank().communicators, communicator)) return *team;
  refuse(own_rank().communicators.empty() ? "comes before MPI_Init or after MPI_Finalize"
                                          : "has a communicator that is null, freed or invalid");
  return nullptr;
}

Round& enter_round(Team& team, int argument) {
  Call& open = call();
  const std::uint64_t number = team.calls[team.self()]++;
  std::shared_ptr<Round>& round = team.rounds[number];
  if (!round) (round = share<Round>())->entries.resize(team.size());
  open.team = &team;
  open.round = round;
  round->entries[team.self()] = {notice(), open.name, this_thread(), argument};
  if (++round->entered == team.size()) team.rounds.erase(number);
  return *open.round;
}

Round& leave_round() {
  const Call& open = call();
  const Round::Entry& own = open.round->entries[open.team->self()];
  for (std::uint32_t member = 0; member < open.team->size(); ++member) {
    const Round::Entry& entry = open.round->entries[member];
    const std::uint32_t rank = open.team->ranks[member];
    if (!entry.moment) end_with_early_return(rank);
    if (entry.name != own.name)
      end_with_misuse("meets another collective call", text("rank {} calls {}", rank, entry.name),
                      entry.step);
    if (entry.argument != own.argument && !own.exposure)
      end_with_misuse(text("has the root {}, but not in all ranks", own.argument),
                      text("rank {} gives {}", rank, entry.argument), entry.step);
  }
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
