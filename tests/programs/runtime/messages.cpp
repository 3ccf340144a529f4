// The queue and connections at their smallest, so that the checker can explore every execution. Usage:
//
//   messages queue SLOTS COUNT [sleep]       every other rank pushes COUNT messages to rank 0
//   messages cross RING_BYTES SIZE [sleep]   ranks 0 and 1 send each other SIZE bytes, and only then receive
//   messages unheard                         rank 0 sends to rank 1, which never receives
//   messages persistent NAME                 says whether the queue was there; JOB stands for the job's name
#undef NDEBUG
#include <array>
#include <cassert>
#include <cstdio>
#include <span>
#include <string_view>

#include "shmcheck/impl/base/parse.hpp"
#include "shmcheck/impl/connections/connections.hpp"
#include "shmcheck/impl/queue/queue.hpp"

namespace {

using namespace shmcheck;

/// Half of one is not mistaken for any.
using Note = std::array<std::uint64_t, 4>;

Note note(std::uint64_t sender, std::uint64_t number) { return {sender, number + 1, ~sender, ~number}; }

Result<void> gather(const Session& session, std::uint32_t slots, std::uint32_t count, WaitMode mode) {
  auto queue = Queue::start(session, {.slots = slots, .wait_mode = mode});
  if (!queue) return queue.error();
  if (session.rank() == 0) {
    std::array<std::uint64_t, 256> received{};
    for (std::uint32_t left = count * (session.size() - 1); left > 0; --left) {
      Note heard{};
      const auto envelope = queue->pop(std::as_writable_bytes(std::span(heard)));
      if (!envelope) return envelope.error();
      const Note expected = note(envelope->sender, received.at(envelope->sender)++);
      assert(envelope->size == sizeof heard && heard == expected);
    }
  } else {
    for (std::uint32_t number = 0; number < count; ++number) {
      const Note said = note(session.rank(), number);
      if (auto pushed = queue->push(0, std::as_bytes(std::span(said))); !pushed) return pushed;
    }
  }
  queue->finish();
  return {};
}

Result<void> cross(const Session& session, std::uint32_t ring_bytes, std::uint32_t size, WaitMode mode) {
  auto connections = Connections::start(session, {.ring_bytes = ring_bytes, .wait_mode = mode});
  if (!connections) return connections.error();
  auto bytes = HeapArray<std::byte>::allocate(size, "a message");
  if (!bytes) return bytes.error();
  const auto byte_of = [](int rank, std::size_t offset) {
    return static_cast<std::byte>(1 + rank + offset % 251);
  };
  for (std::size_t offset = 0; offset < size; ++offset) (*bytes)[offset] = byte_of(session.rank(), offset);

  const int peer = 1 - session.rank();
  Buffer buffer;
  if (auto packed = buffer.pack(std::span(bytes->data(), size)); !packed) return packed;
  if (auto sent = connections->send(peer, std::move(buffer)); !sent) return sent;
  auto message = connections->receive(peer);
  if (!message) return message.error();
  const auto count = message->buffer.unpack_into(std::span(bytes->data(), size));
  assert(*count == size);
  for (std::size_t offset = 0; offset < size; ++offset) assert((*bytes)[offset] == byte_of(peer, offset));
  return connections->finish();
}

Result<void> send_unheard(const Session& session) {
  auto connections = Connections::start(session);
  if (!connections) return connections.error();
  if (session.rank() == 0) {
    if (auto sent = connections->send(1, Buffer()); !sent) return sent;
  }
  return connections->finish();
}

Result<void> visit_persistent(const Session& session, std::string_view name) {
  // The launcher removes other objects whose name holds the job's.
  const auto own_name = FixedString<255>::of(name == "JOB" ? session.job_name() : name);
  auto queue = Queue::start(session, {.persistent_name = own_name.view()});
  if (!queue) return queue.error();
  if (session.rank() == 0)
    std::printf("%s %s\n", queue->initialised_here() ? "made" : "found", own_name.c_str());
  queue->finish();
  return {};
}

Result<void> run(std::span<char*> words) {
  const auto session = Session::join();
  if (!session) return session.error();
  const std::string_view name = words.size() > 1 ? words[1] : "";
  if (name == "unheard") return send_unheard(*session);
  if (name == "persistent" && words.size() == 3) return visit_persistent(*session, words[2]);
  const auto first = parse_number<std::uint32_t>(words.size() > 2 ? words[2] : "");
  const auto second = parse_number<std::uint32_t>(words.size() > 3 ? words[3] : "");
  const WaitMode mode = words.size() > 4 ? WaitMode::Sleep : WaitMode::Automatic;
  if (name == "queue" && first && second) return gather(*session, *first, *second, mode);
  if (name == "cross" && first && second) return cross(*session, *first, *second, mode);
  return make_error("main", name, EINVAL, "see the usage at the top of messages.cpp");
}

}  // namespace

int main(int argc, char** argv) {
  const Result<void> result = run(std::span(argv, argc));
  if (!result) std::fprintf(stderr, "%s\n", result.error().message().c_str());
  return result ? 0 : 1;
}
