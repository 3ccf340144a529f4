#include "shmcheck/sim/models/mpi/matching.hpp"

#include "shmcheck/sim/models/mpi/accesses.hpp"
#include "shmcheck/sim/models/mpi/liberties.hpp"

namespace shmcheck::sim::mpi {
namespace {

Channel& channel_from(std::uint32_t sender) { return world().ranks[sender].channels[this_rank()]; }

/// Takes the first of `receives` that accepts the message, if one does.
const Receive* take_first(Vector<std::shared_ptr<Receive>>& receives, const Message& message) {
  const auto found =
      std::ranges::find_if(receives, [&](const auto& receive) { return accepts(*receive, message); });
  if (found == receives.end()) return nullptr;
  const Receive* taken = found->get();
  receives.erase(found);
  return taken;
}

void check_pair(const Message& message, const Receive& receive) {
  const std::uint32_t sender = message.team->ranks[message.sender];
  const auto report = [&](std::string_view reason, std::string_view remark) {
    // The open call may be the wait for the receive.
    call().name = receive.name;
    call().step = receive.step;
    end_with_misuse(reason, remark, message.step);
  };
  if (message.items.bytes() != 0 && receive.items.bytes() != 0 &&
      !have_same_signature(message.items, receive.items)) {
    report(text("expects {}, but its message has other basic types", name_of(receive.items)),
           text("rank {} sends {}", sender, name_of(message.items)));
  }
  if (message.mode == SendMode::Ready && !message.moment->includes(*receive.moment))
    report("gets the message of a ready send, but nothing makes it begin before that",
           text("rank {} sends it", sender));
}

}  // namespace

bool accepts(const Envelope& wanted, const Message& message) {
  return wanted.team == message.team &&
         (wanted.peer == MPI_ANY_SOURCE || std::cmp_equal(wanted.peer, message.sender)) &&
         (wanted.tag == MPI_ANY_TAG || wanted.tag == message.tag);
}

const std::shared_ptr<Message>& find_message(const Team& team, const MPI_Status& status) {
  const std::uint32_t sender = team.ranks[team.first_peer() + status.MPI_SOURCE];
  const std::shared_ptr<Message>* found = lookup(channel_from(sender).unreceived, status.MPIX_SEQUENCE);
  if (found == nullptr) end_with_early_return(sender);
  return *found;
}

// The sender's earlier messages take the first receives. Other senders could only make it a later one.
const Receive* earliest_receive(const Message& message) {
  if (message.receive) return message.receive.get();
  Vector<std::shared_ptr<Receive>> pending = message.team->receives[message.peer];
  for (const auto& [sequence, earlier] : own_rank().channels[message.team->ranks[message.peer]].unreceived) {
    if (earlier.get() == &message || pending.empty()) break;
    if (!earlier->receive) take_first(pending, *earlier);
  }
  return take_first(pending, message);
}

void finish_send(const std::shared_ptr<Message>& message) {
  if (message->mode == SendMode::Standard || message->mode == SendMode::Ready)
    note_optional_wait({.message = message});
  if (message->mode != SendMode::Synchronous) return;
  if (const Receive* receive = earliest_receive(*message)) learn(*receive);
}

void finish_receive(const std::shared_ptr<Receive>& receive, const MPI_Status& status) {
  const std::shared_ptr<Message> message = find_message(*receive->team, status);
  learn(*message);
  check_pair(*message, *receive);
  release_buffers(*message->transfer);
  message->receive = receive;
  channel_from(message->team->ranks[message->sender]).unreceived.erase(status.MPIX_SEQUENCE);
  std::erase(own_rank().probed, message);
  withdraw(receive);
}

void withdraw(const std::shared_ptr<Receive>& receive) {
  std::erase(receive->team->receives[receive->team->self()], receive);
}

void check_all_are_received() {
  Vector<std::shared_ptr<Receive>> abandoned = own_rank().abandoned;
  // A wildcard is kept for a message that no other receive accepts.
  std::ranges::stable_sort(abandoned, {}, [](const auto& each) {
    return (each->peer == MPI_ANY_SOURCE) + (each->tag == MPI_ANY_TAG);
  });
  for (std::uint32_t sender = 0; sender < world().ranks.size(); ++sender) {
    const Channel* channel = lookup(world().ranks[sender].channels, this_rank());
    if (channel == nullptr) continue;
    for (const auto& [sequence, message] : channel->unreceived) {
      if (message->receive || take_first(abandoned, *message) != nullptr) continue;
      end_with_misuse("comes before a message has been received", text("rank {} sends it", sender),
                      message->step);
    }
  }
}

}  // namespace shmcheck::sim::mpi
