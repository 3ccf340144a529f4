// Follows the calls that make and free communicators and groups.
#include "shmcheck/sim/models/mpi/liberties.hpp"
#include "shmcheck/sim/models/mpi/rounds.hpp"

namespace shmcheck::sim::mpi {
namespace {

template <class Function>
Vector<std::uint32_t> members_of(Function* Queries::*query, int handle) {
  const auto* ranks = static_cast<int*>(scratch(rank_count(job()) * sizeof(int)));
  return {ranks, ranks + ask(query, handle, ranks)};
}

Team& make_team(MPI_Comm made, Vector<std::uint32_t> ranks, bool may_be_inter) {
  Team& team = make<Team>(std::move(ranks));
  if (may_be_inter) team.second_group = static_cast<std::uint32_t>(ask(&Queries::second_group, made));
  return team;
}

void join(MPI_Comm made, Team& team) {
  own_rank().communicators[made] = &team;
  own_rank().teams.push_back(&team);
}

void before_new_communicator(MPI_Comm parent) {
  if (Team* team = find_team(parent)) enter_round(*team);
}

/// A split depends on every member's arguments, so it `Orders` the members. The others need not.
template <std::size_t Position, bool Orders>
void after_new_communicator() {
  Round& round = leave_round();
  if (Orders) learn_from_all(round);
  const MPI_Comm made = made_handle(Position);
  if (made == MPI_COMM_NULL) return;
  Vector<std::uint32_t> ranks = members_of(&Queries::communicator_members, made);
  Team*& team = round.teams[ranks.front()];
  if (team == nullptr) team = &make_team(made, std::move(ranks), call().team->is_inter());
  join(made, *team);
}

/// The members have no team yet, but each forms those with the same tag and members in the same order.
void join_formed_team(MPI_Comm made, int tag) {
  if (made == MPI_COMM_NULL) return;
  const Vector<std::uint32_t> ranks = members_of(&Queries::communicator_members, made);
  const auto self = std::ranges::find(ranks, this_rank()) - ranks.begin();
  Vector<std::shared_ptr<Round>>& rounds = world().formations[{tag, ranks}];
  auto round = std::ranges::find_if(rounds, [&](const auto& each) { return !each->entries[self].moment; });
  if (round == rounds.end()) {
    round = rounds.insert(round, share<Round>());
    (*round)->entries.resize(ranks.size());
    (*round)->teams[ranks.front()] = &make_team(made, ranks, true);
  }
  // The call has learnt nothing since it began.
  (*round)->entries[self] = {notice()};
  note_optional_wait({.round = *round});
  join(made, *(*round)->teams[ranks.front()]);
}

void after_create_group(MPI_Comm, MPI_Group, int tag, const MPI_Comm* made) { join_formed_team(*made, tag); }

void before_intercomm_create(MPI_Comm local, int leader) {
  Team* team = find_team(local);
  if (team != nullptr)
    enter_round(*team, {.root = team->has(leader) ? std::optional<std::uint32_t>(leader) : std::nullopt});
}

void after_intercomm_create(MPI_Comm, int, MPI_Comm, int, int tag, const MPI_Comm* made) {
  leave_round();
  join_formed_team(*made, tag);
}

template <std::size_t Position>
void after_new_group() {
  const MPI_Group made = made_handle(Position);
  own_rank().groups[made] = members_of(&Queries::group_members, made);
}

void after_comm_free() { own_rank().communicators.erase(call().handles[0]); }
void after_group_free() {
  if (call().handles[0] != MPI_GROUP_EMPTY) own_rank().groups.erase(call().handles[0]);
}

}  // namespace

void add_communicator_calls(Handlers& handlers) {
  using enum Role;
  handlers.add<before_new_communicator, after_new_communicator<1, false>>(Communicates, {"MPI_Comm_dup"});
  handlers.add<before_new_communicator, after_new_communicator<2, false>>(
      Communicates, {"MPI_Comm_dup_with_info", "MPI_Comm_create", "MPI_Cart_sub", "MPI_Intercomm_merge"});
  handlers.add<before_new_communicator, after_new_communicator<3, true>>(Communicates, {"MPI_Comm_split"});
  handlers.add<before_new_communicator, after_new_communicator<4, true>>(Communicates,
                                                                         {"MPI_Comm_split_type"});
  handlers.add<before_new_communicator, after_new_communicator<5, false>>(Communicates, {"MPI_Cart_create"});
  handlers.add<nothing, after_create_group>(Communicates, {"MPI_Comm_create_group"});
  handlers.add<before_intercomm_create, after_intercomm_create>(Communicates, {"MPI_Intercomm_create"});
  handlers.add<nothing, after_new_group<1>>(Local,
                                            {"MPI_Comm_group", "MPI_Comm_remote_group", "MPI_Win_get_group"});
  handlers.add<nothing, after_new_group<2>>(
      Local, {"MPI_Group_union", "MPI_Group_intersection", "MPI_Group_difference"});
  handlers.add<nothing, after_new_group<3>>(
      Local, {"MPI_Group_incl", "MPI_Group_excl", "MPI_Group_range_incl", "MPI_Group_range_excl"});
  handlers.add<keep_handle, after_comm_free>(Local, {"MPI_Comm_free"});
  handlers.add<keep_handle, after_group_free>(Frees, {"MPI_Group_free"});
}

}  // namespace shmcheck::sim::mpi
