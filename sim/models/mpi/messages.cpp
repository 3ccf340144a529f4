// Point-to-point communication. A send precedes the completion of the receive that gets it.
#include "shmcheck/sim/models/mpi/messages.hpp"

#include "shmcheck/sim/models/mpi/accesses.hpp"
#include "shmcheck/sim/models/mpi/rounds.hpp"

namespace shmcheck::sim::mpi {
namespace {

bool accepts(const Receive& receive, int source, int tag) {
  return (receive.source == source || receive.source == MPI_ANY_SOURCE) &&
         (receive.tag == tag || receive.tag == MPI_ANY_TAG);
}

bool check_peer(const Team& team, int rank) {
  if (!team.has(rank)) refuse(text("names rank {}, but there are {} ranks", rank, team.size()));
  return team.has(rank);
}

void begin_send(const void* buffer, int count, MPI_Datatype type, int receiver, int tag,
                MPI_Comm communicator) {
  describe_call("(to rank {}, tag {})", receiver, tag);
  Team* team = find_team(communicator);
  if (team == nullptr || receiver == MPI_PROC_NULL || !check_peer(*team, receiver) ||
      !use_buffer(buffer, count, type, Use::Read)) {
    return;
  }
  call().team = team;
  call().message = share<Message>(Message{notice(), call().transfer});
  Channel& channel = own_rank().channels[team->ranks[receiver]];
  channel.unreceived[channel.sent++] = call().message;
  call().channel = &channel;
}

void begin_probe(int source, int tag, MPI_Comm communicator) {
  source == MPI_ANY_SOURCE ? describe_call("(from any rank)") : describe_call("(from rank {})", source);
  Team* team = find_team(communicator);
  if (team == nullptr || source == MPI_PROC_NULL || (source != MPI_ANY_SOURCE && !check_peer(*team, source)))
    return;
  call().receive = share<Receive>(Receive{notice(), team, source, tag});
}

void begin_receive(void* buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm communicator) {
  begin_probe(source, tag, communicator);
  const std::shared_ptr<Receive>& receive = call().receive;
  if (receive && use_buffer(buffer, count, type, Use::Write))
    receive->team->receives[receive->team->self()].push_back(receive);
}

void finish_send() { complete_at_origin(own_transfer()); }

// MPI_Ssend comes after the start of its receive. If that is still pending, use the first that could match.
void after_ssend(const void*, int, MPI_Datatype, int receiver, int tag) {
  finish_send();
  const Call& open = call();
  if (!open.message) return;
  if (open.message->receive.moment) return learn(open.message->receive);
  for (const std::shared_ptr<Receive>& receive : open.team->receives[receiver]) {
    if (accepts(*receive, static_cast<int>(open.team->self()), tag)) return learn(*receive);
  }
}

template <std::size_t Status>
void keep_status() {
  if (call().receive) require_statuses(Status, 1);
}

void before_recv(void* buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm communicator) {
  begin_receive(buffer, count, type, source, tag, communicator);
  keep_status<6>();
}

void before_sendrecv(const void* send, int send_count, MPI_Datatype send_type, int receiver, int send_tag,
                     void* receive, int count, MPI_Datatype type, int source, int tag,
                     MPI_Comm communicator) {
  begin_send(send, send_count, send_type, receiver, send_tag, communicator);
  begin_receive(receive, count, type, source, tag, communicator);
  describe_call("(to rank {}, from rank {})", receiver, source);
  keep_status<11>();
}

template <std::size_t Status>
void after_recv() {
  if (call().receive) finish_receive(call().receive, statuses_at(Status), true);
  complete_at_origin(own_transfer());
}

template <std::size_t Status>
void before_probe(int source, int tag, MPI_Comm communicator) {
  begin_probe(source, tag, communicator);
  keep_status<Status>();
}

void after_probe() {
  if (call().receive) finish_receive(call().receive, statuses_at(3), false);
}

void after_iprobe(int, int, MPI_Comm, const int* flag) {
  if (call().receive && *flag != 0) finish_receive(call().receive, statuses_at(4), false);
}

void after_nonblocking(const void*, int, MPI_Datatype, int, int, MPI_Comm, const MPI_Request* request) {
  own_rank().requests[*request] = {call().transfer, call().receive};
}

}  // namespace

void require_statuses(std::size_t position, std::size_t count) {
  std::uint64_t& statuses = call().arguments[position];
  if (reinterpret_cast<MPI_Status*>(statuses) == MPI_STATUS_IGNORE)
    statuses = reinterpret_cast<std::uint64_t>(scratch(count * sizeof(MPI_Status)));
}

const MPI_Status* statuses_at(std::size_t position) {
  return reinterpret_cast<const MPI_Status*>(call().arguments[position]);
}

void finish_receive(const std::shared_ptr<Receive>& receive, const MPI_Status* status, bool takes_message) {
  Team& team = *receive->team;
  const std::uint32_t sender = team.ranks[status->MPI_SOURCE];
  auto& unreceived = world().ranks[sender].channels[this_rank()].unreceived;
  const auto found = unreceived.find(status->MPIX_SEQUENCE);
  if (found == unreceived.end()) end_with_early_return(sender);
  Message& message = *found->second;
  learn(message);
  if (!takes_message) return;
  release_buffers(*message.transfer);
  message.receive = *receive;
  unreceived.erase(found);
  std::erase(team.receives[team.self()], receive);
}

void take_back_messages() {
  const Call& open = call();
  if (open.receive) std::erase(open.receive->team->receives[open.receive->team->self()], open.receive);
  if (open.channel != nullptr) open.channel->unreceived.erase(--open.channel->sent);
}

void add_message_calls(Handlers& handlers) {
  handlers.add<begin_send, finish_send>({"MPI_Send"});
  handlers.add<begin_send, after_ssend>({"MPI_Ssend"});
  handlers.add<begin_send, after_nonblocking>({"MPI_Isend"});
  handlers.add<before_recv, after_recv<6>>({"MPI_Recv"});
  handlers.add<begin_receive, after_nonblocking>({"MPI_Irecv"});
  handlers.add<before_sendrecv, after_recv<11>>({"MPI_Sendrecv"});
  handlers.add<before_probe<3>, after_probe>({"MPI_Probe"});
  handlers.add<before_probe<4>, after_iprobe>({"MPI_Iprobe"});
}

}  // namespace shmcheck::sim::mpi
