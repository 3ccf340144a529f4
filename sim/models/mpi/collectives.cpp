// Collective communication. It orders the ranks only as its data flows, since no more is guaranteed.
#include "shmcheck/sim/models/mpi/accesses.hpp"
#include "shmcheck/sim/models/mpi/flow.hpp"
#include "shmcheck/sim/models/mpi/liberties.hpp"
#include "shmcheck/sim/models/mpi/rounds.hpp"

namespace shmcheck::sim::mpi {
namespace {

using Ints = const int*;

void barrier(MPI_Comm communicator) {
  Flow flow(communicator);
  if (!flow) return;
  describe_call("({} ranks)", flow.team().size());
  flow.enter(false);
}

void bcast(void* buffer, int count, MPI_Datatype type, int root, MPI_Comm communicator) {
  Flow flow(communicator, root);
  if (!flow) return;
  if (flow.is_root()) {
    flow.give(flow.peers(), Buffer::one(buffer, count, type));
  } else {
    flow.get(flow.root(), Buffer::one(buffer, count, type));
  }
  flow.enter(true);
}

void gather_parts(const Buffer& send, const Buffer& receive, int root, MPI_Comm communicator) {
  Flow flow(communicator, root);
  if (!flow) return;
  if (flow.is_root()) flow.get(flow.peers(), receive, send.is_in_place());
  flow.give(flow.root(), send);
  flow.enter(true);
}

void scatter_parts(const Buffer& send, const Buffer& receive, int root, MPI_Comm communicator) {
  Flow flow(communicator, root);
  if (!flow) return;
  flow.get(flow.root(), receive);
  if (flow.is_root()) flow.give(flow.peers(), send);
  flow.enter(true);
}

void exchange_parts(const Buffer& send, const Buffer& receive, MPI_Comm communicator) {
  Flow flow(communicator);
  if (!flow) return;
  describe_call("({} ranks)", flow.team().size());
  flow.get(flow.peers(), receive, send.is_in_place());
  send.is_in_place() ? flow.give_in_place(receive, send.has_parts()) : flow.give(flow.peers(), send);
  flow.enter(receive.varies() || flow.gets_nothing());
}

void gather(const void* send, int send_count, MPI_Datatype send_type, void* receive, int count,
            MPI_Datatype type, int root, MPI_Comm communicator) {
  gather_parts(Buffer::one(send, send_count, send_type), Buffer::even(receive, count, type), root,
               communicator);
}

void gatherv(const void* send, int send_count, MPI_Datatype send_type, void* receive, Ints counts,
             Ints places, MPI_Datatype type, int root, MPI_Comm communicator) {
  gather_parts(Buffer::one(send, send_count, send_type), Buffer::varying(receive, counts, places, type), root,
               communicator);
}

void scatter(const void* send, int send_count, MPI_Datatype send_type, void* receive, int count,
             MPI_Datatype type, int root, MPI_Comm communicator) {
  scatter_parts(Buffer::even(send, send_count, send_type), Buffer::one(receive, count, type), root,
                communicator);
}

void scatterv(const void* send, Ints counts, Ints places, MPI_Datatype send_type, void* receive, int count,
              MPI_Datatype type, int root, MPI_Comm communicator) {
  scatter_parts(Buffer::varying(send, counts, places, send_type), Buffer::one(receive, count, type), root,
                communicator);
}

void allgather(const void* send, int send_count, MPI_Datatype send_type, void* receive, int count,
               MPI_Datatype type, MPI_Comm communicator) {
  exchange_parts(Buffer::one(send, send_count, send_type), Buffer::even(receive, count, type), communicator);
}

void allgatherv(const void* send, int send_count, MPI_Datatype send_type, void* receive, Ints counts,
                Ints places, MPI_Datatype type, MPI_Comm communicator) {
  exchange_parts(Buffer::one(send, send_count, send_type), Buffer::varying(receive, counts, places, type),
                 communicator);
}

void alltoall(const void* send, int send_count, MPI_Datatype send_type, void* receive, int count,
              MPI_Datatype type, MPI_Comm communicator) {
  exchange_parts(Buffer::even(send, send_count, send_type), Buffer::even(receive, count, type), communicator);
}

void alltoallv(const void* send, Ints send_counts, Ints send_places, MPI_Datatype send_type, void* receive,
               Ints counts, Ints places, MPI_Datatype type, MPI_Comm communicator) {
  exchange_parts(Buffer::varying(send, send_counts, send_places, send_type),
                 Buffer::varying(receive, counts, places, type), communicator);
}

void alltoallw(const void* send, Ints send_counts, Ints send_places, Ints send_types, void* receive,
               Ints counts, Ints places, Ints types, MPI_Comm communicator) {
  exchange_parts(Buffer::mixed(send, send_counts, send_places, send_types),
                 Buffer::mixed(receive, counts, places, types), communicator);
}

/// The caller gets the fold of what `givers` give, and gives to `takers`.
void fold(Flow& flow, Flow::Range givers, Flow::Range takers, const void* send, void* receive, int count,
          MPI_Datatype type, MPI_Op op) {
  const Buffer result = Buffer::one(receive, count, type);
  flow.combine_with(op);
  flow.get(givers, result);
  flow.give(takers, send == MPI_IN_PLACE ? result : Buffer::one(send, count, type),
            send == MPI_IN_PLACE && givers.first != givers.end);
}

void reduce(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, int root,
            MPI_Comm communicator) {
  Flow flow(communicator, root);
  if (!flow) return;
  if (root != MPI_PROC_NULL)
    fold(flow, flow.is_root() ? flow.peers() : Flow::Range(), flow.root(), send, receive, count, type, op);
  flow.enter(true);
}

void allreduce(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
               MPI_Comm communicator) {
  describe_call("(count {})", count);
  Flow flow(communicator);
  if (!flow) return;
  fold(flow, flow.peers(), flow.peers(), send, receive, count, type, op);
  flow.enter(flow.gets_nothing());
}

template <bool IncludesSelf>
void scan(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, MPI_Comm communicator) {
  describe_call("(count {})", count);
  Flow flow(communicator);
  if (!flow) return;
  const std::uint32_t self = flow.team().self();
  fold(flow, {0, self + IncludesSelf}, {self + !IncludesSelf, flow.team().size()}, send, receive, count, type,
       op);
  flow.enter(true);
}

/// `counts` are those of the caller's own group, or null if each is `count`.
void fold_parts(const void* send, void* receive, Ints counts, int count, MPI_Datatype type, MPI_Op op,
                MPI_Comm communicator) {
  Flow flow(communicator);
  if (!flow) return;
  describe_call("({} ranks)", flow.team().size());
  flow.combine_with(op);
  flow.scatter_fold(send, receive, counts, count, type);
  flow.enter(counts != nullptr || flow.gets_nothing());
}

void reduce_scatter(const void* send, void* receive, Ints counts, MPI_Datatype type, MPI_Op op,
                    MPI_Comm communicator) {
  counts == nullptr ? refuse("has a null pointer as its counts")
                    : fold_parts(send, receive, counts, 0, type, op, communicator);
}

void reduce_scatter_block(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
                          MPI_Comm communicator) {
  fold_parts(send, receive, nullptr, count, type, op, communicator);
}

void after_blocking() { finish_collective(begun_request()); }

template <class... Parameters>
constexpr std::size_t count_parameters(void (* /*function*/)(Parameters...)) {
  return sizeof...(Parameters);
}

template <auto Before>
void add_both_forms(Handlers& handlers, std::string_view blocking, std::string_view nonblocking) {
  handlers.add<Before, after_blocking>(Role::Communicates, {blocking});
  handlers.add<Before, keep_request<count_parameters(Before)>>(Role::Communicates, {nonblocking});
}

}  // namespace

void finish_collective(const Request& request) {
  const Team& team = *request.team;
  if (world().handles_errors) check_entries(team, *request.round);
  if (request.transfer) complete_at_origin(*request.transfer);
  if (request.result) complete_at_origin(*request.result);
  const bool is_barrier = request.name == "MPI_Barrier" || request.name == "MPI_Ibarrier";
  const Shares& gets = request.round->entries[team.self()].gets;
  for (std::uint32_t member = team.first_peer(), end = member + team.peer_count(); member < end; ++member) {
    if (!is_barrier && (gets.of(member) == nullptr || gets.of(member)->bytes() == 0)) continue;
    const Round::Entry& entry = request.round->entries[member];
    if (!entry.moment) end_with_early_return(team.ranks[member]);
    gets.end - gets.first == 1 && member != team.self() ? learn(entry) : own_clock().join(*entry.moment);
  }
}

void add_collective_calls(Handlers& handlers) {
  add_both_forms<barrier>(handlers, "MPI_Barrier", "MPI_Ibarrier");
  add_both_forms<bcast>(handlers, "MPI_Bcast", "MPI_Ibcast");
  add_both_forms<gather>(handlers, "MPI_Gather", "MPI_Igather");
  add_both_forms<gatherv>(handlers, "MPI_Gatherv", "MPI_Igatherv");
  add_both_forms<scatter>(handlers, "MPI_Scatter", "MPI_Iscatter");
  add_both_forms<scatterv>(handlers, "MPI_Scatterv", "MPI_Iscatterv");
  add_both_forms<allgather>(handlers, "MPI_Allgather", "MPI_Iallgather");
  add_both_forms<allgatherv>(handlers, "MPI_Allgatherv", "MPI_Iallgatherv");
  add_both_forms<alltoall>(handlers, "MPI_Alltoall", "MPI_Ialltoall");
  add_both_forms<alltoallv>(handlers, "MPI_Alltoallv", "MPI_Ialltoallv");
  add_both_forms<alltoallw>(handlers, "MPI_Alltoallw", "MPI_Ialltoallw");
  add_both_forms<reduce>(handlers, "MPI_Reduce", "MPI_Ireduce");
  add_both_forms<allreduce>(handlers, "MPI_Allreduce", "MPI_Iallreduce");
  add_both_forms<reduce_scatter>(handlers, "MPI_Reduce_scatter", "MPI_Ireduce_scatter");
  add_both_forms<reduce_scatter_block>(handlers, "MPI_Reduce_scatter_block", "MPI_Ireduce_scatter_block");
  add_both_forms<scan<true>>(handlers, "MPI_Scan", "MPI_Iscan");
  add_both_forms<scan<false>>(handlers, "MPI_Exscan", "MPI_Iexscan");
}

}  // namespace shmcheck::sim::mpi
