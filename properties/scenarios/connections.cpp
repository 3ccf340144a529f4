// Every rank sends all its messages, and only then receives. Usage:
//
//   connections RING_BYTES,BY_SENDER,VICTIM,MODE,POLLS MESSAGE...   MODE: a `WaitMode`; see message_plan.hpp
//
// A victim needs BY_SENDER, since its death ends every wait for anyone.
#include "shmcheck/impl/connections/connections.hpp"

#include <sched.h>
#include <unistd.h>

#include <array>

#include "message_plan.hpp"

namespace {

using namespace shmcheck;
using namespace scenario;

std::array<std::byte, 1 << 14> room;

struct Habits {
  std::size_t ring_bytes;
  /// Uses only the calls that never wait.
  bool polls;
  bool by_sender;
};

class Conversation {
 public:
  Conversation(Connections& connections, const MessagePlan& plan, int rank, Habits habits)
      : connections_(connections), plan_(plan), rank_(rank), habits_(habits) {}

  Result<void> send_all() {
    for (std::size_t index = 0; index < plan_.messages().size(); ++index) {
      if (plan_.messages()[index].sender != rank_) continue;
      if (const Result<void> sent = send(index); !sent && !plan_.is_the_planned_death(sent.error()))
        return sent;
    }
    return {};
  }

  Result<void> receive_all() {
    model::DeliveryModel owed(plan_.messages(), rank_);
    while (const std::optional<std::size_t> next = owed.next()) {
      const int first_sender = plan_.messages()[*next].sender;
      Result<Message> message =
          receive(habits_.by_sender ? std::optional(first_sender) : Connections::anyone);
      if (!message) {
        if (!plan_.is_the_planned_death(message.error())) return message.error();
        assert(next == plan_.fatal() && owed.report_death(*next));
        reach("half a message is dropped");
        continue;
      }
      Buffer& buffer = message->buffer;
      const std::size_t size = buffer.at_end() ? 0 : *buffer.unpack_into(std::span(room));
      assert(buffer.at_end() && owed.deliver(message->sender, std::span(room).first(size)));
      assert(!habits_.by_sender || message->sender == first_sender);
      if (size == 0) reach("an empty buffer arrives");
      if (size > habits_.ring_bytes && sends_more_than_a_ring_to(message->sender))
        reach("large messages cross");
    }
    const Result<std::optional<Message>> extra = connections_.try_receive();
    assert(!extra || !*extra);
    return {};
  }

  Result<void> finish() {
    for (const model::PlannedMessage& message : plan_.messages()) {
      if (!habits_.polls || message.sender != rank_) continue;
      const Result<bool> flushed = poll([&] { return connections_.try_flush(message.receiver); });
      if (!flushed && !plan_.is_the_planned_death(flushed.error())) return flushed.error();
    }
    Result<void> finished = connections_.finish();
    if (!finished && plan_.is_the_planned_death(finished.error())) return {};
    return finished;
  }

 private:
  static auto poll(auto attempt) -> decltype(attempt()) {
    while (true) {
      auto outcome = attempt();
      if (!outcome || *outcome) return outcome;
      sched_yield();
    }
  }

  Result<void> send(std::size_t index) {
    const model::PlannedMessage& message = plan_.messages()[index];
    Buffer buffer;
    if (message.size != 0) {
      if (Result<void> packed = buffer.pack(plan_.write(index, room)); !packed) return packed;
    }
    if (index == plan_.fatal()) {
      if (connections_.post(message.receiver, std::move(buffer))) _exit(0);
      return make_error("post", "the last message", EIO);
    }
    // What a victim has only posted would be lost with it.
    const bool is_victim = plan_.fatal() && plan_.messages()[*plan_.fatal()].sender == rank_;
    const bool waits = !habits_.polls || is_victim;
    if (waits && message.size % 2 == 0) return connections_.send(message.receiver, std::move(buffer));
    if (Result<void> posted = connections_.post(message.receiver, std::move(buffer)); !posted) return posted;
    const Result<bool> flushed = connections_.try_flush(message.receiver);
    if (!flushed) return flushed.error();
    if (!*flushed) reach("a full ring holds a sender back");
    return waits ? connections_.flush(message.receiver) : Result<void>();
  }

  Result<Message> receive(std::optional<int> sender) {
    if (!habits_.polls) return connections_.receive(sender);
    auto message = poll([&] { return connections_.try_receive(sender); });
    if (!message) return message.error();
    return std::move(**message);
  }

  [[nodiscard]] bool sends_more_than_a_ring_to(int peer) const {
    return peer != rank_ && !habits_.polls &&
           std::ranges::any_of(plan_.messages(), [&](const model::PlannedMessage& each) {
             return each.sender == rank_ && each.receiver == peer && each.size > habits_.ring_bytes;
           });
  }

  Connections& connections_;
  const MessagePlan& plan_;
  int rank_;
  Habits habits_;
};

Result<void> run(std::string_view settings, Arguments words) {
  const auto ring_bytes = static_cast<std::uint32_t>(take_number(settings));
  const bool by_sender = take_number(settings) != 0;
  const MessagePlan plan(words, take_number(settings));
  const ConnectionOptions options{.ring_bytes = ring_bytes,
                                  .wait_mode = static_cast<WaitMode>(take_number(settings))};
  const Habits habits{ring_bytes, take_number(settings) != 0, by_sender};
  const Result<Session> session = Session::join();
  if (!session) return session.error();
  Result<Connections> connections = Connections::start(*session, options);
  if (!connections) return connections.error();

  Conversation conversation(*connections, plan, session->rank(), habits);
  Result<void> outcome = conversation.send_all();
  if (outcome) outcome = conversation.receive_all();
  if (outcome) outcome = conversation.finish();
  if (!outcome) return unexpected(outcome.error(), session->rank());
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  assert(argc >= 2);
  return exit_status(run(argv[1], Arguments(argv, argc).subspan(2)));
}
