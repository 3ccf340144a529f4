// Follows the calls that start and end MPI, and that make and free communicators, groups and types.
#include <numeric>

#include "shmcheck/sim/models/mpi/monitor.hpp"
#include "shmcheck/sim/models/mpi/rounds.hpp"
#include "shmcheck/sim/models/mpi/synchronisation.hpp"

namespace shmcheck::sim::mpi {
namespace {

template <class Function>
Vector<std::uint32_t> members_of(Function* Queries::*query, int handle) {
  const auto* ranks = static_cast<int*>(scratch(rank_count(job()) * sizeof(int)));
  return {ranks, ranks + ask(query, handle, ranks)};
}

/// The handle that the call has stored through its argument at `position`.
int made_handle(std::size_t position) { return *reinterpret_cast<const int*>(call().arguments[position]); }

void after_init() {
  assume(
      "MPI calls wait as in shmcheck's library: a send is buffered, and a collective waits for all its "
      "ranks.");
  Team*& everyone = world().everyone;
  if (everyone == nullptr) {
    everyone = &make<Team>(Vector<std::uint32_t>(rank_count(job())));
    std::iota(everyone->ranks.begin(), everyone->ranks.end(), 0);
  }
  Rank& rank = own_rank();
  rank.communicators[MPI_COMM_WORLD] = everyone;
  rank.communicators[MPI_COMM_SELF] = &make<Team>(Vector<std::uint32_t>{this_rank()});
  rank.groups[MPI_GROUP_EMPTY] = {};
}

void after_init_thread(int*, char***, int required) {
  after_init();
  own_rank().asked_for_concurrency = required == MPI_THREAD_MULTIPLE;
}

void before_finalize() {
  for (const auto& [handle, window] : own_rank().windows) {
    if (!check_closing(*window)) return;
  }
  describe_call("()");
  if (Team* everyone = find_team(MPI_COMM_WORLD)) enter_round(*everyone);
}

// After MPI_Finalize no operation can reach the memory of the rank's windows.
void after_finalize() {
  learn_from_all(leave_round());
  import_updates();
  own_rank().communicators.clear();
  own_rank().windows.clear();
}

void before_new_communicator(MPI_Comm parent) {
  if (Team* team = find_team(parent)) enter_round(*team);
}

/// A split depends on every member's arguments, so it `Orders` the members. Dup and create need not.
template <std::size_t Position, bool Orders>
void after_new_communicator() {
  Round& round = leave_round();
  if (Orders) learn_from_all(round);
  const MPI_Comm made = made_handle(Position);
  if (made == MPI_COMM_NULL) return;
  Vector<std::uint32_t> ranks = members_of(&Queries::communicator_members, made);
  Team*& team = round.teams[ranks.front()];
  if (team == nullptr) team = &make<Team>(std::move(ranks));
  own_rank().communicators[made] = team;
}

template <std::size_t Position>
void after_new_group() {
  const MPI_Group made = made_handle(Position);
  own_rank().groups[made] = members_of(&Queries::group_members, made);
}

void after_comm_free() { own_rank().communicators.erase(call().handles[0]); }
void after_type_free() { own_rank().types.erase(call().handles[0]); }
void after_group_free() {
  if (call().handles[0] != MPI_GROUP_EMPTY) own_rank().groups.erase(call().handles[0]);
}

void after_set_errhandler() { own_rank().handles_errors = true; }

}  // namespace

void judge_exit() {
  if (!is_process_watched()) return;
  const Rank& rank = own_rank();
  if (rank.communicators.empty() || world().has_failed) return;
  add_note(text("the last call of rank {} is", this_rank()), rank.last_call);
  end_with_explained_finding(model::BugKind::MpiUsage,
                             text("rank {} exits without MPI_Finalize", this_rank()), {rank.last_call});
}

void add_handle_calls(Handlers& handlers) {
  handlers.add<nothing, after_init>({"MPI_Init"});
  handlers.add<nothing, after_init_thread>({"MPI_Init_thread"});
  handlers.add<before_finalize, after_finalize>({"MPI_Finalize"});
  handlers.add<nothing, after_set_errhandler>({"MPI_Comm_set_errhandler", "MPI_Win_set_errhandler"});
  handlers.add<before_new_communicator, after_new_communicator<1, false>>({"MPI_Comm_dup"});
  handlers.add<before_new_communicator, after_new_communicator<2, false>>({"MPI_Comm_create"});
  handlers.add<before_new_communicator, after_new_communicator<3, true>>({"MPI_Comm_split"});
  handlers.add<before_new_communicator, after_new_communicator<4, true>>({"MPI_Comm_split_type"});
  handlers.add<nothing, after_new_group<1>>({"MPI_Comm_group", "MPI_Win_get_group"});
  handlers.add<nothing, after_new_group<2>>(
      {"MPI_Group_union", "MPI_Group_intersection", "MPI_Group_difference"});
  handlers.add<nothing, after_new_group<3>>({"MPI_Group_incl", "MPI_Group_excl"});
  handlers.add<keep_handle, after_comm_free>({"MPI_Comm_free"});
  handlers.add<keep_handle, after_group_free>({"MPI_Group_free"});
  handlers.add<keep_handle, after_type_free>({"MPI_Type_free"});
}

}  // namespace shmcheck::sim::mpi
