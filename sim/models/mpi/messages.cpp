// Point-to-point communication. A send precedes the completion of the receive that gets it.
#include "shmcheck/sim/models/mpi/messages.hpp"

#include "shmcheck/sim/models/mpi/accesses.hpp"
#include "shmcheck/sim/models/mpi/liberties.hpp"
#include "shmcheck/sim/models/mpi/matching.hpp"
#include "shmcheck/sim/models/mpi/rounds.hpp"

namespace shmcheck::sim::mpi {
namespace {

/// Without a team if the call is refused, or names `MPI_PROC_NULL`.
Envelope envelope_of(int rank, int tag, MPI_Comm communicator, bool sends) {
  if (sends) {
    describe_call("(to rank {}, tag {})", rank, tag);
  } else {
    rank == MPI_ANY_SOURCE ? describe_call("(from any rank)") : describe_call("(from rank {})", rank);
  }
  Team* team = find_team(communicator);
  if (team == nullptr || rank == MPI_PROC_NULL) return {};
  if (rank == MPI_ANY_SOURCE && !sends) {
    note_order_sensitive();
    return {team, rank, tag};
  }
  if (rank >= 0 && std::cmp_less(rank, team->peer_count()))
    return {team, static_cast<int>(team->first_peer()) + rank, tag};
  refuse(text("names rank {}, but there are {} ranks", rank, team->peer_count()));
  return {};
}

Plan plan_of(const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm communicator,
             std::optional<SendMode> mode) {
  Plan plan{envelope_of(rank, tag, communicator, mode.has_value()), buffer, mode};
  const std::optional<Items> items = plan.team != nullptr ? items_of(count, type) : std::nullopt;
  if (!items) return {};
  plan.items = *items;
  return plan;
}

/// As in the standard's model implementation, a message has its room until its receive has begun.
void check_room_for(const Items& items) {
  AttachedBuffer& buffer = own_rank().attached;
  std::erase_if(buffer.messages, [](const std::shared_ptr<Message>& message) {
    const Receive* receive = earliest_receive(*message);
    return receive != nullptr && own_clock().includes(*receive->moment);
  });
  std::int64_t needed = items.bytes() + MPI_BSEND_OVERHEAD;
  for (const std::shared_ptr<Message>& message : buffer.messages)
    needed += message->items.bytes() + MPI_BSEND_OVERHEAD;
  if (needed <= buffer.bytes) return;
  object(text("may need {} bytes of the attached buffer, which has {}", needed, buffer.bytes),
         buffer.messages.empty() ? "" : "it may still hold the message sent",
         buffer.messages.empty() ? none : buffer.messages.back()->step);
}

void begin_send(const Plan& plan, SendMode mode) {
  if (mode == SendMode::Buffered) check_room_for(plan.items);
  use_buffer(plan.buffer, plan.items, plan.items.bytes(), Use::Read);
  Call& open = call();
  open.message = share<Message>(Message{notice(), plan, plan.team->self(), mode, open.transfer});
  open.channel = &own_rank().channels[plan.team->ranks[plan.peer]];
  open.channel->unreceived[open.channel->sent++] = open.message;
  if (mode != SendMode::Buffered) return;
  own_rank().attached.messages.push_back(open.message);
  own_rank().attached.history.push_back(open.message);
}

void begin_receive(const Plan& plan) {
  call().receive = share<Receive>(Receive{notice(), plan, call().name});
  use_buffer(plan.buffer, plan.items, plan.items.bytes(), Use::Write);
  plan.team->receives[plan.team->self()].push_back(call().receive);
}

template <SendMode Mode>
void before_send(const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm communicator) {
  begin_message(plan_of(buffer, count, type, rank, tag, communicator, Mode));
}

void before_irecv(void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm communicator) {
  begin_message(plan_of(buffer, count, type, rank, tag, communicator, std::nullopt));
}

template <SendMode Mode, bool Sends = true>
void after_plan(const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm communicator,
                const MPI_Request* request) {
  own_rank().plans[*request] =
      plan_of(buffer, count, type, rank, tag, communicator, Sends ? std::optional(Mode) : std::nullopt);
}

void before_recv(void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm communicator) {
  before_irecv(buffer, count, type, rank, tag, communicator);
  require_statuses(6, 1);
}

void before_sendrecv(const void* send, int send_count, MPI_Datatype send_type, int receiver, int send_tag,
                     void* receive, int count, MPI_Datatype type, int source, int tag,
                     MPI_Comm communicator) {
  before_send<SendMode::Standard>(send, send_count, send_type, receiver, send_tag, communicator);
  before_irecv(receive, count, type, source, tag, communicator);
  describe_call("(to rank {}, from rank {})", receiver, source);
  require_statuses(11, 1);
}

void before_sendrecv_replace(void* buffer, int count, MPI_Datatype type, int receiver, int send_tag,
                             int source, int tag, MPI_Comm communicator) {
  before_send<SendMode::Standard>(buffer, count, type, receiver, send_tag, communicator);
  if (call().transfer) complete_at_origin(*std::exchange(call().transfer, nullptr));
  before_irecv(buffer, count, type, source, tag, communicator);
  describe_call("(to rank {}, from rank {})", receiver, source);
  require_statuses(8, 1);
}

void after_send() {
  if (call().message) finish_send(call().message);
  complete_at_origin(own_transfer());
}

template <std::size_t Status>
void after_receive() {
  if (call().receive) finish_receive(call().receive, *statuses_at(Status));
  after_send();
}

template <std::size_t Status>
void before_probe(int rank, int tag, MPI_Comm communicator) {
  const Envelope envelope = envelope_of(rank, tag, communicator, false);
  if (envelope.team == nullptr) return;
  call().team = envelope.team;
  call().is_sure = std::ranges::any_of(own_rank().probed,
                                       [&](const auto& message) { return accepts(envelope, *message); });
  require_statuses(Status, 1);
}

/// `handle` is null unless it is a matched probe.
void finish_probe(const MPI_Status& status, const MPI_Message* handle) {
  if (call().team == nullptr) return;
  const std::shared_ptr<Message>& message = find_message(*call().team, status);
  learn(*message);
  std::erase(own_rank().probed, message);
  handle != nullptr ? void(own_rank().claimed[*handle] = message) : own_rank().probed.push_back(message);
}

void after_probe() { finish_probe(*statuses_at(3), nullptr); }
void after_mprobe(int, int, MPI_Comm, const MPI_Message* handle) { finish_probe(*statuses_at(4), handle); }

void after_iprobe(int, int, MPI_Comm, const int* flag) {
  note_order_sensitive();
  if (*flag != 0) finish_probe(*statuses_at(4), nullptr);
}

void after_improbe(int, int, MPI_Comm, const int* flag, const MPI_Message* handle) {
  note_order_sensitive();
  if (*flag != 0) finish_probe(*statuses_at(5), handle);
}

void before_imrecv(void* buffer, int count, MPI_Datatype type, const MPI_Message* handle) {
  describe_call("()");
  const std::shared_ptr<Message>* claimed = lookup(own_rank().claimed, peek(handle));
  const std::optional<Items> items = claimed != nullptr ? items_of(count, type) : std::nullopt;
  if (!items) return;
  Message& message = **claimed;
  call().is_committed = true;
  call().receive = share<Receive>(
      Receive{notice(), {message.team, static_cast<int>(message.sender), message.tag, *items}, call().name});
  use_buffer(buffer, *items, items->bytes(), Use::Write);
  message.receive = call().receive;
  own_rank().claimed.erase(*handle);
}

void before_mrecv(void* buffer, int count, MPI_Datatype type, const MPI_Message* handle) {
  before_imrecv(buffer, count, type, handle);
  require_statuses(4, 1);
}

void after_buffer_attach(void*, int size) { own_rank().attached = {size}; }

void after_buffer_detach() {
  describe_call("()");
  for (const std::shared_ptr<Message>& message : std::exchange(own_rank().attached, {}).history)
    note_optional_wait({.message = message});
}

template <SendMode Mode>
void add_sends(Handlers& handlers, std::string_view blocking, std::string_view nonblocking,
               std::string_view persistent) {
  handlers.add<before_send<Mode>, after_send>(Role::Communicates, {blocking});
  handlers.add<before_send<Mode>, keep_request<6>>(Role::Communicates, {nonblocking});
  handlers.add<nothing, after_plan<Mode>>(Role::Local, {persistent});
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

void begin_message(const Plan& plan) {
  if (plan.team != nullptr) plan.mode ? begin_send(plan, *plan.mode) : begin_receive(plan);
}

void take_back_messages() {
  const Call& open = call();
  if (open.receive) withdraw(open.receive);
  if (open.channel == nullptr) return;
  open.channel->unreceived.erase(--open.channel->sent);
  std::erase(own_rank().attached.messages, open.message);
  std::erase(own_rank().attached.history, open.message);
}

void add_message_calls(Handlers& handlers) {
  using enum Role;
  add_sends<SendMode::Standard>(handlers, "MPI_Send", "MPI_Isend", "MPI_Send_init");
  add_sends<SendMode::Synchronous>(handlers, "MPI_Ssend", "MPI_Issend", "MPI_Ssend_init");
  add_sends<SendMode::Buffered>(handlers, "MPI_Bsend", "MPI_Ibsend", "MPI_Bsend_init");
  add_sends<SendMode::Ready>(handlers, "MPI_Rsend", "MPI_Irsend", "MPI_Rsend_init");
  handlers.add<before_recv, after_receive<6>>(Communicates, {"MPI_Recv"});
  handlers.add<before_irecv, keep_request<6>>(Communicates, {"MPI_Irecv"});
  handlers.add<nothing, after_plan<SendMode::Standard, false>>(Local, {"MPI_Recv_init"});
  handlers.add<before_sendrecv, after_receive<11>>(Communicates, {"MPI_Sendrecv"});
  handlers.add<before_sendrecv_replace, after_receive<8>>(Communicates, {"MPI_Sendrecv_replace"});
  handlers.add<before_probe<3>, after_probe>(Communicates, {"MPI_Probe"});
  handlers.add<before_probe<4>, after_iprobe>(Communicates, {"MPI_Iprobe"});
  handlers.add<before_probe<4>, after_mprobe>(Communicates, {"MPI_Mprobe"});
  handlers.add<before_probe<5>, after_improbe>(Communicates, {"MPI_Improbe"});
  handlers.add<before_mrecv, after_receive<4>>(Communicates, {"MPI_Mrecv"});
  handlers.add<before_imrecv, keep_request<4>>(Communicates, {"MPI_Imrecv"});
  handlers.add<nothing, after_buffer_attach>(Local, {"MPI_Buffer_attach"});
  handlers.add<nothing, after_buffer_detach>(Communicates, {"MPI_Buffer_detach"});
}

}  // namespace shmcheck::sim::mpi
