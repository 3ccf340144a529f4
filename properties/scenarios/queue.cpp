// Workloads for the bootstrap queue. Usage:
//
//   queue deliver SLOTS,VICTIM,MODE,POLLS MESSAGE...   see message_plan.hpp; no rank both sends and receives
//   queue start HOSTS,STARTS [NAME]                    with a name, the queue is persistent
//   queue rivals 0 NAME                                every rank tries to make that persistent queue
//   queue persist SLOTS,FIRST,LAST,DIES NAME STEP...   STEP: push,RANK,RECEIVER,SIZE or pop,RANK or job;
//                                                      plays the jobs from FIRST to LAST of that history
#include "shmcheck/impl/queue/queue.hpp"

#include <sched.h>
#include <unistd.h>

#include <array>

#include "message_plan.hpp"
#include "shmcheck/impl/bootstrap/segment_names.hpp"
#include "shmcheck/impl/queue/persistent.hpp"
#include "shmcheck/model/reference/blocks_model.hpp"
#include "shmcheck/model/reference/queue_model.hpp"

namespace {

using namespace shmcheck;
using namespace scenario;

/// More than a cache line.
constexpr std::uint32_t message_bytes = 70;
using Room = std::array<std::byte, message_bytes>;

/// Without `polls`, every other size still gets one try before it waits.
Result<void> push(Queue& queue, int rank, std::span<const std::byte> message, bool polls) {
  for (bool tries = polls || message.size() % 2 == 1; tries; tries = polls) {
    const Result<bool> pushed = queue.try_push(rank, message);
    if (!pushed) return pushed.error();
    if (*pushed) return {};
    reach("an inbox is full");
    sched_yield();
  }
  return queue.push(rank, message);
}

Result<Envelope> pop_by_polling(Queue& queue, Room& room) {
  while (true) {
    const Result<std::optional<Envelope>> popped = queue.try_pop(room);
    if (!popped) return popped.error();
    if (*popped) return **popped;
    sched_yield();
  }
}

Result<void> deliver(const Session& session, std::string_view settings, Arguments words) {
  const auto slots = static_cast<std::uint32_t>(take_number(settings));
  const MessagePlan plan(words, take_number(settings));
  const QueueOptions options{.slots = slots,
                             .message_bytes = message_bytes,
                             .wait_mode = static_cast<WaitMode>(take_number(settings))};
  const bool polls = take_number(settings) != 0;
  Result<Queue> queue = Queue::start(session, options);
  if (!queue) return queue.error();

  Room room{};
  for (std::size_t index = 0; index < plan.messages().size(); ++index) {
    const model::PlannedMessage& message = plan.messages()[index];
    if (message.sender != session.rank()) continue;
    if (index == plan.fatal()) _exit(0);
    const Result<void> pushed = push(*queue, message.receiver, plan.write(index, room), polls);
    if (!pushed) return unexpected(pushed.error(), session.rank());
  }

  model::DeliveryModel owed(plan.messages(), session.rank());
  std::size_t received = 0;
  while (const std::optional<std::size_t> first_planned = owed.next()) {
    const Result<Envelope> envelope = polls ? pop_by_polling(*queue, room) : queue->pop(room);
    if (envelope) {
      if (envelope->sender != plan.messages()[*first_planned].sender) reach("writers overtake each other");
      if (++received > options.slots) reach("an inbox wraps round");
      assert(owed.deliver(envelope->sender, std::span(room).first(envelope->size)));
    } else if (plan.is_the_planned_death(envelope.error())) {
      assert(owed.report_death(*plan.fatal()));
      reach("a dead writer is named");
      sched_yield();
    } else {
      return unexpected(envelope.error(), session.rank());
    }
  }
  const Result<std::optional<Envelope>> extra = queue->try_pop(room);
  assert(!extra || !*extra);
  queue->finish();
  return {};
}

/// How many ranks for which `counts` holds say yes.
Result<std::size_t> count_votes(const Session& session, bool yes, auto counts) {
  const Result<Exchange> votes = Exchange::run(session, Session::Value::of(yes ? "yes" : "no"));
  if (!votes) return votes.error();
  std::size_t count = 0;
  for (int rank = 0; rank < session.size(); ++rank)
    count += counts(rank) && votes->from(rank)->view() == "yes" ? 1 : 0;
  return count;
}

/// Each rank sends its pid to all of its host, which shows that they share one queue and that cards are true.
Result<void> greet_neighbours(const Session& session, Queue& queue, auto is_neighbour) {
  const pid_t pid = getpid();
  const BusinessCard own = *queue.card(session.rank());
  assert(own.pid == pid && own.host == host_name());
  std::size_t neighbours = 0;
  for (int rank = 0; rank < session.size(); ++rank) {
    const Result<BusinessCard> card = queue.card(rank);
    if (!card && !is_neighbour(rank)) return card.error();
    assert((card->host == own.host) == is_neighbour(rank));
    const Result<void> pushed = queue.push(rank, std::as_bytes(std::span(&pid, 1)));
    if (is_neighbour(rank)) {
      assert(pushed && card->queue == own.queue);
      ++neighbours;
    } else {
      assert(pushed.error().code == EHOSTUNREACH && pushed.error().rank == rank);
      reach("a rank is on another host");
    }
  }
  for (; neighbours > 0; --neighbours) {
    pid_t heard = 0;
    const Result<Envelope> envelope = queue.pop(std::as_writable_bytes(std::span(&heard, 1)));
    if (!envelope) return unexpected(envelope.error(), session.rank());
    assert(queue.card(envelope->sender)->pid == heard);
  }
  return {};
}

Result<void> start(const Session& session, std::string_view settings, Arguments words) {
  const std::size_t hosts = take_number(settings);
  const std::size_t starts = take_number(settings);
  const std::string_view name = words.empty() ? "" : words[0];
  const auto is_neighbour = [&](int rank) {
    return model::host_of_rank(rank, session.size(), hosts) ==
           model::host_of_rank(session.rank(), session.size(), hosts);
  };
  for (std::size_t earlier = 0; earlier < starts; ++earlier) {
    Result<Queue> queue = Queue::start(session, {.slots = 8, .persistent_name = name});
    if (!queue) {
      reach("a fault stops a start");
      return queue.error();
    }
    if (Result<void> greeted = greet_neighbours(session, *queue, is_neighbour); !greeted) return greeted;
    const Result<std::size_t> initialisers = count_votes(session, queue->initialised_here(), is_neighbour);
    if (!initialisers) return initialisers.error();
    assert(*initialisers == model::initialisers_per_host(!name.empty(), earlier));
    if (*initialisers == 0) reach("a queue is already there");
    const auto path = SegmentName::of("/dev/shm", queue->card(session.rank())->queue);
    assert((access(path.c_str(), F_OK) == 0) == !name.empty());
    queue->finish();
  }
  return {};
}

/// As the lowest ranks of jobs that start at once would. Each leaves a message, and none may be wiped out.
Result<void> rivals(const Session& session, std::string_view queue_name) {
  const QueueShape shape{.inboxes = 1, .slots = 8, .message_bytes = 0};
  const SegmentName name = *persistent_segment_name(queue_name);
  const auto draft_name = SegmentName::of('/', job_segment_prefix(session.job_name()), session.rank());
  const Result<bool> made = ensure_persistent_queue(name, draft_name, shape);
  if (!made) return made.error();
  Result<Inboxes> inboxes = Inboxes::open(name.view(), shape);
  assert(inboxes || (inboxes.error().code != EINVAL && inboxes.error().code != ENOENT));
  if (!inboxes) return inboxes.error();
  assert(*inboxes->put(0, session.rank(), {}));

  const Result<std::size_t> initialisers = count_votes(session, *made, [](int) { return true; });
  if (!initialisers) return initialisers.error();
  assert(*initialisers == model::initialisers_per_host(true, 0));
  if (!*made) reach("a rival comes second");
  if (!*made) return {};
  for (int rank = 0; rank < session.size(); ++rank) assert(inboxes->take(0, {})->has_value());
  return {};
}

/// Every rank follows the whole history in the model, and takes its own steps of the jobs that are played.
class History {
 public:
  History(const Session& session, std::size_t slots) : rank_(session.rank()) {
    inboxes_.fill(model::InboxModel(slots));
  }

  /// `queue` is null in a job that is not played.
  void take(std::size_t number, std::string_view step, std::size_t job, Queue* queue) {
    const bool pushes = take_field(step, ',') == "push";
    const auto rank = static_cast<int>(take_number(step));
    if (rank != rank_) queue = nullptr;
    Room room{};
    if (pushes) {
      const Sent& sent =
          sent_.at(number) = {{rank, static_cast<int>(take_number(step)), take_number(step)}, job};
      const bool fits = inboxes_.at(sent.message.receiver).push(number);
      if (queue == nullptr) return;
      for (std::size_t offset = 0; offset < room.size(); ++offset)
        room[offset] = model::planned_byte(number, offset);
      assert(*queue->try_push(sent.message.receiver, std::span(room).first(sent.message.size)) == fits);
      if (!fits) reach("an inbox is full");
      return;
    }
    const std::optional<std::size_t> expected = inboxes_.at(rank).pop();
    if (queue == nullptr) return;
    const std::optional<Envelope> envelope = *queue->try_pop(room);
    assert(envelope.has_value() == expected.has_value());
    if (!expected) return;
    const Sent& sent = sent_[*expected];
    assert(envelope->sender == sent.message.sender && envelope->size == sent.message.size);
    assert(model::has_planned_bytes(std::span(room).first(envelope->size), *expected));
    if (sent.job == job) return;
    reach("a later job reads a message");
  }

 private:
  struct Sent {
    model::PlannedMessage message;
    std::size_t job;
  };

  int rank_;
  std::array<model::InboxModel, 4> inboxes_;
  std::array<Sent, 64> sent_{};
};

Result<void> persist(const Session& session, std::string_view settings, std::string_view name,
                     Arguments steps) {
  const auto slots = static_cast<std::uint32_t>(take_number(settings));
  const std::size_t first = take_number(settings);
  const std::size_t last = take_number(settings);
  const bool dies = take_number(settings) != 0;
  History history(session, slots);
  std::size_t number = 0;
  for (std::size_t job = 0; job <= last; ++job, ++number) {
    std::optional<Queue> queue;
    if (job >= first) {
      Result<Queue> started = Queue::start(session, {slots, message_bytes, name});
      if (!started) return started.error();
      queue.emplace(std::move(*started));
      assert(job == 0 || !queue->initialised_here());
    }
    for (; number < steps.size() && std::string_view(steps[number]) != "job"; ++number) {
      history.take(number, steps[number], job, queue ? &*queue : nullptr);
      if (Result<void> met = job_barrier(); !met) return met;
    }
    if (job == last && dies) _exit(0);
    if (queue) queue->finish();
  }
  return {};
}

Result<void> run(std::string_view name, std::string_view settings, Arguments words) {
  const Result<Session> session = Session::join();
  if (!session) return session.error();
  if (name == "deliver") return deliver(*session, settings, words);
  if (name != "persist" && !words.empty()) {
    // So that a run on real processes can be repeated.
    if (session->rank() == 0) static_cast<void>(Queue::remove(words[0]));
    if (Result<void> met = job_barrier(); !met) return met;
  }
  if (name == "start") return start(*session, settings, words);
  if (name == "rivals") return rivals(*session, words[0]);
  assert(name == "persist");
  return persist(*session, settings, words[0], words.subspan(1));
}

}  // namespace

int main(int argc, char** argv) {
  assert(argc >= 3);
  return exit_status(run(argv[1], argv[2], Arguments(argv, argc).subspan(3)));
}
