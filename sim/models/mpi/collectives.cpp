// Collective communication. It orders the ranks only as its data flows, since no more is guaranteed.
#include "shmcheck/sim/models/mpi/accesses.hpp"
#include "shmcheck/sim/models/mpi/rounds.hpp"

namespace shmcheck::sim::mpi {
namespace {

struct Buffer {
  const void* address;
  MPI_Count count;
  MPI_Datatype type;
};

/// Records an access to `pieces` adjacent buffers. A read ends at once; a write lasts until the call returns.
bool use(const Buffer& buffer, Use how, std::uint32_t pieces = 1) {
  if (buffer.address == MPI_IN_PLACE) return true;
  if (!use_buffer(buffer.address, buffer.count * pieces, buffer.type, how)) return false;
  if (how == Use::Read) release_buffers(*std::exchange(call().transfer, nullptr));
  return true;
}

bool carries_data(const Buffer& buffer) {
  return buffer.address != MPI_IN_PLACE && buffer.count != 0 && find_type(buffer.type)->bytes != 0;
}

Team* team_with_root(MPI_Comm communicator, int root) {
  describe_call("(root {})", root);
  Team* team = find_team(communicator);
  if (team == nullptr || team->has(root)) return team;
  refuse(text("has the root {}, but there are {} ranks", root, team->size()));
  return nullptr;
}

bool is_root(const Team& team, int root) { return std::cmp_equal(team.self(), root); }

const Round& finish_collective() {
  complete_at_origin(own_transfer());
  return leave_round();
}

void finish_from_root(const Buffer& received, int root) {
  const Round& round = finish_collective();
  if (carries_data(received)) learn(round.entries[root]);
}

void finish_from_all(const Buffer& received, bool receives) {
  const Round& round = finish_collective();
  if (receives && carries_data(received)) learn_from_all(round);
}

void before_barrier(MPI_Comm communicator) {
  Team* team = find_team(communicator);
  if (team == nullptr) return;
  describe_call("({} ranks)", team->size());
  enter_round(*team);
}

void after_barrier() { learn_from_all(leave_round()); }

void before_bcast(void* buffer, int count, MPI_Datatype type, int root, MPI_Comm communicator) {
  Team* team = team_with_root(communicator, root);
  if (team != nullptr && use({buffer, count, type}, is_root(*team, root) ? Use::Read : Use::Write))
    enter_round(*team, root);
}

void after_bcast(void* buffer, int count, MPI_Datatype type, int root) {
  finish_from_root({buffer, count, type}, root);
}

void before_gather(const void* send, int send_count, MPI_Datatype send_type, void* receive, int count,
                   MPI_Datatype type, int root, MPI_Comm communicator) {
  Team* team = team_with_root(communicator, root);
  if (team != nullptr && use({send, send_count, send_type}, Use::Read) &&
      (!is_root(*team, root) || use({receive, count, type}, Use::Write, team->size()))) {
    enter_round(*team, root);
  }
}

void after_gather(const void*, int, MPI_Datatype, void* receive, int count, MPI_Datatype type, int root) {
  finish_from_all({receive, count, type}, is_root(*call().team, root));
}

void before_scatter(const void* send, int send_count, MPI_Datatype send_type, void* receive, int count,
                    MPI_Datatype type, int root, MPI_Comm communicator) {
  Team* team = team_with_root(communicator, root);
  if (team != nullptr &&
      (!is_root(*team, root) || use({send, send_count, send_type}, Use::Read, team->size())) &&
      use({receive, count, type}, Use::Write)) {
    enter_round(*team, root);
  }
}

void after_scatter(const void*, int, MPI_Datatype, void* receive, int count, MPI_Datatype type, int root) {
  finish_from_root({receive, count, type}, root);
}

void before_allgather(const void* send, int send_count, MPI_Datatype send_type, void* receive, int count,
                      MPI_Datatype type, MPI_Comm communicator) {
  Team* team = find_team(communicator);
  describe_call("(count {})", count);
  if (team != nullptr && use({send, send_count, send_type}, Use::Read) &&
      use({receive, count, type}, Use::Write, team->size())) {
    enter_round(*team);
  }
}

void after_allgather(const void*, int, MPI_Datatype, void* receive, int count, MPI_Datatype type) {
  finish_from_all({receive, count, type}, true);
}

void before_reduce(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op, int root,
                   MPI_Comm communicator) {
  Team* team = team_with_root(communicator, root);
  if (team != nullptr && use({send, count, type}, Use::Read) &&
      (!is_root(*team, root) || use({receive, count, type}, Use::Write))) {
    enter_round(*team, root);
  }
}

void after_reduce(const void*, void* receive, int count, MPI_Datatype type, MPI_Op, int root) {
  finish_from_all({receive, count, type}, is_root(*call().team, root));
}

void before_allreduce(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op,
                      MPI_Comm communicator) {
  Team* team = find_team(communicator);
  describe_call("(count {})", count);
  if (team != nullptr && use({send, count, type}, Use::Read) && use({receive, count, type}, Use::Write))
    enter_round(*team);
}

void after_allreduce(const void*, void* receive, int count, MPI_Datatype type) {
  finish_from_all({receive, count, type}, true);
}

}  // namespace

void add_collective_calls(Handlers& handlers) {
  handlers.add<before_barrier, after_barrier>({"MPI_Barrier"});
  handlers.add<before_bcast, after_bcast>({"MPI_Bcast"});
  handlers.add<before_gather, after_gather>({"MPI_Gather"});
  handlers.add<before_scatter, after_scatter>({"MPI_Scatter"});
  handlers.add<before_allgather, after_allgather>({"MPI_Allgather"});
  handlers.add<before_reduce, after_reduce>({"MPI_Reduce"});
  handlers.add<before_allreduce, after_allreduce>({"MPI_Allreduce"});
}

}  // namespace shmcheck::sim::mpi
