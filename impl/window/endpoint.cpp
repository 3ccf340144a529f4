// A message is a buffer of the connections that holds padding, a context and then the sender's bytes.
// All ranks share one host, so a rank is also its own index among the neighbours.
#include "shmcheck/impl/window/endpoint.hpp"

#include <sched.h>

#include <array>
#include <cerrno>
#include <new>
#include <utility>

#include "shmcheck/impl/bootstrap/node.hpp"
#include "shmcheck/impl/connections/connections.hpp"
#include "shmcheck/impl/window/spinner.hpp"

namespace shmcheck {
namespace {

constexpr std::size_t context_offset = 8;
constexpr std::size_t message_offset = context_offset + sizeof(std::uint64_t);
constexpr std::array<std::byte, context_offset - Buffer::header_bytes> padding{};

Result<void> pack(Buffer& buffer, std::uint64_t context, std::initializer_list<Source> parts) {
  std::size_t total_bytes = message_offset;
  for (const Source& part : parts) {
    const std::optional<Layout::Reach> reach = part.layout.reach();
    if (!reach || __builtin_add_overflow(total_bytes, reach->bytes, &total_bytes))
      return make_error("post", "message", EOVERFLOW);
  }
  buffer.clear();
  if (Result<void> room = buffer.reserve(total_bytes); !room) return room;
  const auto append = [&buffer](const Source& part) {
    Cursor cursor(part);
    for (std::size_t left = part.layout.reach()->bytes; left != 0;) {
      const std::span<const std::byte> piece = cursor.next(left);
      static_cast<void>(buffer.append_bytes(piece));  // There is room.
      left -= piece.size();
    }
  };
  static_cast<void>(buffer.append_bytes(padding));
  static_cast<void>(buffer.append_bytes(std::as_bytes(std::span(&context, 1))));
  for (const Source& part : parts) append(part);
  return {};
}

}  // namespace

struct Endpoint::State {
  const Session& session;
  Node node;
  Connections connections;
  Spinner spinner;
  /// Its memory serves one message after the other.
  Buffer outgoing;
};

Endpoint::Endpoint(std::unique_ptr<State> state) : state_(std::move(state)) {}

Endpoint::~Endpoint() = default;

Result<std::unique_ptr<Endpoint>> Endpoint::start(const Session& session, const EndpointOptions& options) {
  // Both are started before either is looked at, since a rank that has failed must still take part.
  Result<Node> node = Node::start(session, {.block_bytes = job_bytes_per_rank});
  Result<Connections> connections =
      Connections::start(session, {.ring_bytes = options.ring_bytes, .wait_mode = options.wait_mode});
  if (!node) return node.error();
  if (!connections) return connections.error();
  if (std::cmp_not_equal(node->local_size(), session.size()))
    return make_error("start", "endpoint", ENOTSUP, "the job's ranks must all be on one host");
  const Spinner spinner(options.spin_after, connections->neighbours().sleeps());
  std::unique_ptr<State> state(new (std::nothrow)
                                   State{session, std::move(*node), std::move(*connections), spinner});
  std::unique_ptr<Endpoint> endpoint(state ? new (std::nothrow) Endpoint(std::move(state)) : nullptr);
  if (!endpoint) return make_error("malloc", "the endpoint", ENOMEM);
  return endpoint;
}

const Session& Endpoint::session() const { return state_->session; }

std::byte* Endpoint::job_memory() const { return state_->node.query(0)->data(); }

bool Endpoint::sleeps() const { return state_->connections.neighbours().sleeps(); }

Result<void> Endpoint::finish() {
  if (!status_) return status_;
  status_ = make_error("finish", "endpoint", ESHUTDOWN, "this rank has finished");
  return state_->connections.finish();
}

void Endpoint::give_up(const Error& cause) {
  if (!status_) return;
  status_ = cause;
  state_->connections.leave(Attendance::GaveUp);
}

void Endpoint::listen(std::uint64_t context, Listener& listener) {
  listener.context_ = context;
  listener.next_ = std::exchange(listeners_, &listener);
}

void Endpoint::stop_listening(const Listener& listener) {
  Listener** link = &listeners_;
  while (*link != nullptr && *link != &listener) link = &(*link)->next_;
  if (*link != nullptr) *link = listener.next_;
}

Result<void> Endpoint::post(int rank, std::uint64_t context, std::initializer_list<Source> parts,
                            Callback<void()> once_copied) {
  if (!status_) return status_;
  Buffer& buffer = state_->outgoing;
  if (Result<void> packed = pack(buffer, context, parts); !packed) return packed;
  once_copied();
  state_->spinner.count_step();
  if (rank == session().rank()) {
    // The listener may post too.
    const Buffer own = std::move(buffer);
    return deliver(rank, own.bytes());
  }
  if (state_->connections.write_at_once(rank, buffer)) return {};
  return state_->connections.post(rank, std::move(buffer));
}

bool Endpoint::has_sent_all(int rank) const {
  return status_ && state_->connections.links_[rank].is_flushed();
}

Result<void> Endpoint::deliver(int sender, std::span<const std::byte> bytes) {
  const std::uint64_t context = *reinterpret_cast<const std::uint64_t*>(&bytes[context_offset]);
  for (Listener* listener = listeners_; listener != nullptr; listener = listener->next_) {
    if (listener->context_ == context) return listener->receive(sender, bytes.subspan(message_offset));
  }
  return {};  // Its listener has failed, and the sender finds the same cause.
}

bool Endpoint::can_progress() const { return state_->connections.can_progress(); }

Result<void> Endpoint::serve() {
  Result<void> served = state_->connections.progress([&](std::size_t sender, Buffer& message) {
    return deliver(static_cast<int>(sender), message.bytes());
  });
  // A message may be lost, and its sender must not wait for the answer.
  if (!served) give_up(served.error());
  return served;
}

Result<void> Endpoint::progress() {
  if (!status_) return status_;
  if (can_progress()) return serve();
  if (idle_work_ != nullptr) [[unlikely]]
    return offer_idle_work();
  state_->spinner.count_poll();
  return {};
}

Result<void> Endpoint::drain() {
  while (status_ && can_progress()) static_cast<void>(serve());  // A failure becomes the status.
  return status_ ? offer_idle_work() : status_;
}

void Endpoint::wake(std::span<const int> ranks) const {
  if (!sleeps()) return;
  for (const int rank : ranks) state_->connections.neighbours().wake(rank);
}

bool Endpoint::misses_one_of(std::span<const int> needed) const {
  return !state_->connections.neighbours().expect_all("wait", needed);
}

// The loop keeps no state and leaves by as few paths as it can, which keeps the number of distinct
// executions small.
[[gnu::noinline]] Endpoint::Awaited Endpoint::await(std::span<const int> needed, Condition condition) {
  const Neighbours& neighbours = state_->connections.neighbours();
  Spinner& spinner = state_->spinner;
  const auto has_news = [&] { return condition() || can_progress(); };
  while (!condition()) {
    if (can_progress()) return Awaited::Work;
    if (spinner.is_on() && spinner.spin_until(has_news)) continue;
    neighbours.announce_sleep();
    if (misses_one_of(needed)) {
      // It may have done its part just before it went.
      if (!has_news()) return Awaited::Loss;
    } else if (!sleeps() || !has_news()) {
      neighbours.rest();
    }
  }
  return Awaited::Condition;
}

// The condition comes last, at the price of a system call. So a turn that has missed its change does nothing
// else, and n ranks that wait together have n * n ways of missing it instead of n to the power of n.
[[gnu::noinline]] Endpoint::Awaited Endpoint::await_unhurried(std::span<const int> needed,
                                                              Condition condition) {
  while (!can_progress()) {
    const bool misses_one = misses_one_of(needed);
    if (condition()) return Awaited::Condition;
    if (misses_one && !can_progress()) return Awaited::Loss;
    state_->connections.neighbours().rest();
  }
  return Awaited::Work;
}

Result<void> Endpoint::wait(std::string_view call, std::span<const int> needed, Condition condition) {
  return serve_until(call, needed, condition, [&] { return await(needed, condition); });
}

Result<void> Endpoint::synchronise(std::string_view call, std::span<const int> needed, Condition condition) {
  state_->spinner.count_step();
  if (sleeps() || state_->spinner.is_on()) return wait(call, needed, condition);
  return serve_until(call, needed, condition, [&] { return await_unhurried(needed, condition); });
}

inline Result<void> Endpoint::serve_until(std::string_view call, std::span<const int> needed,
                                          Condition condition, Callback<Awaited()> loop) {
  if (let_others_in_ != nullptr) return wait_among_threads(call, needed, condition);
  Neighbours& neighbours = state_->connections.neighbours();
  while (status_) {
    if (idle_work_ != nullptr && !can_progress()) {
      if (condition()) return {};
      if (Result<void> resumed = idle_work_->resume(true); !resumed) return resumed;
      continue;
    }
    const Awaited awaited = loop();
    neighbours.cancel_sleep();
    if (awaited == Awaited::Condition) return {};
    if (Result<void> fine = awaited == Awaited::Work ? serve() : neighbours.expect_all(call, needed); !fine)
      return fine;
  }
  return status_;
}

// Another thread may take the message that this one waits for, so nothing here sleeps until one arrives.
Result<void> Endpoint::wait_among_threads(std::string_view call, std::span<const int> needed,
                                          Condition condition) {
  while (true) {
    const bool misses_one = misses_one_of(needed);
    if (Result<void> served = drain(); !served) return served;
    if (condition()) return {};
    if (misses_one && idle_work_ == nullptr) return state_->connections.neighbours().expect_all(call, needed);
    let_others_in_();
  }
}

Result<bool> Endpoint::test(std::string_view call, std::span<const int> needed, Condition condition) {
  if (!status_) return status_.error();
  if (Result<void> served = can_progress() ? serve() : Result<void>(); !served) return served.error();
  if (Result<void> resumed = offer_idle_work(); !resumed) return resumed.error();
  if (condition()) return true;
  if (misses_one_of(needed)) {
    // This no longer blocks.
    if (Result<void> waited = wait(call, needed, condition); !waited) return waited.error();
    return true;
  }
  if (sleeps()) sched_yield();
  return false;
}

}  // namespace shmcheck
