// A connection is a pair of rings, and each is made by its writer on its first send. So two ranks that begin
// at once have nothing to settle. The writer puts the ring's name in the reader's inbox and goes on; the
// reader attaches and unlinks it.
#include "shmcheck/impl/connections/connections.hpp"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <utility>

namespace shmcheck {
namespace {

/// A request is the name of a ring.
constexpr std::uint32_t request_bytes = 255;
/// If more ranks ask at once, the others ask again later.
constexpr std::uint32_t request_slots = 32;

}  // namespace

Connections::Connections(Queue queue, HeapArray<Link> links, std::uint32_t ring_bytes)
    : queue_(std::move(queue)), links_(std::move(links)), ring_bytes_(ring_bytes) {}

Result<Connections> Connections::start(const Session& session, const ConnectionOptions& options) {
  Result<HeapArray<Link>> links = [&]() -> Result<HeapArray<Link>> {
    if (options.ring_bytes == 0) return make_error("start", "connections", EINVAL, "a ring needs a byte");
    const Result<HeapArray<int>> ranks = session.ranks_on_host();
    if (!ranks) return ranks.error();
    return HeapArray<Link>::allocate(ranks->size(), "the connections");
  }();
  Result<Queue> queue =
      Queue::start(session, {request_slots, request_bytes, options.persistent_queue, options.wait_mode},
                   links ? Result<void>() : links.error());
  if (!queue) return queue.error();
  return Connections(std::move(*queue), std::move(*links), options.ring_bytes);
}

// A ring that its reader never attached still has a name. Each side leaves and then looks at the other, so
// at least the later one knows that the name is of no more use.
void Connections::leave(Attendance how) {
  if (links_.size() == 0) return;
  neighbours().leave(how);
  std::atomic_thread_fence(std::memory_order_seq_cst);
  static_cast<void>(take_requests());  // The launcher removes what is left.
  const std::size_t self = neighbours().self();
  for (std::size_t index = 0; index < links_.size(); ++index) {
    Link& link = links_[index];
    if (link.was_asked && !link.incoming.ring) shm_unlink(ring_name(index, self).c_str());
    if (!link.outgoing.ring || link.outgoing.ring->has_been_read()) continue;
    if (!link.has_asked || !neighbours().expect("leave", index))
      static_cast<void>(link.outgoing.ring->segment().unlink());
  }
  links_ = {};
}

Result<void> Connections::finish() {
  Result<void> outcome = neighbours().check_present("finish");
  Attendance how = Attendance::Finished;
  for (std::size_t index = 0; index < links_.size(); ++index) {
    const Result<void> flushed = flush(neighbours().rank(index));
    if (flushed) continue;
    outcome = flushed;
    // If the receiver is gone, nobody misses the messages.
    if (!flushed.error().rank) how = Attendance::GaveUp;
  }
  leave(how);
  return outcome;
}

SegmentName Connections::ring_name(std::size_t writer, std::size_t reader) const {
  return SegmentName::of(queue_.prefix_, queue_.neighbours_.rank(writer), "-to-",
                         queue_.neighbours_.rank(reader));
}

Result<void> Connections::take_requests() {
  std::array<char, request_bytes> name;  // Not cleared, since every turn of every wait comes here.
  while (true) {
    const Result<std::optional<Envelope>> taken = queue_.take(std::as_writable_bytes(std::span(name)));
    if (!taken) return taken.error();
    const std::optional<Envelope>& request = *taken;
    if (!request) return {};
    // A persistent queue may still hold what an earlier job asked.
    const std::optional<std::size_t> index = neighbours().index_of(request->sender);
    if (index &&
        ring_name(*index, neighbours().self()).view() == std::string_view(name.data(), request->size)) {
      links_[*index].was_asked = true;
      has_used_a_link_ = true;
    }
  }
}

Result<void> Connections::move_outgoing(std::size_t index) {
  Link& link = links_[index];
  if (link.is_flushed()) return {};
  // The bytes go first, so that whoever gets the request finds them.
  const bool has_written = link.outgoing.pump();
  if (link.has_asked) {
    if (has_written) neighbours().wake(index);
  } else if (queue_.inboxes_.has_room(index)) {
    const std::string_view name = link.outgoing.ring->segment().descriptor().name.view();
    const Result<bool> asked = queue_.put(index, std::as_bytes(std::span(name)));
    if (!asked) return asked.error();
    link.has_asked = *asked;
  }
  return {};
}

Result<void> Connections::move_incoming(std::size_t index, Receiver receiver) {
  Link& link = links_[index];
  if (!link.was_asked) return {};
  if (!link.incoming.ring) {
    const SegmentName name = ring_name(index, neighbours().self());
    Result<Segment> segment = Segment::open(SegmentKind::Posix, name.view());
    if (!segment) return segment.error();
    if (segment->bytes().size() <= sizeof(Ring::Positions))
      return make_error("attach", name.view(), EINVAL, "it is no ring");
    static_cast<void>(segment->unlink());  // The launcher removes what is left.
    link.incoming.ring.emplace(std::move(*segment), Ring::End::Reader);
  }
  bool made_room = false;
  Result<void> pumped =
      link.incoming.pump([&](Buffer& buffer) { return receiver(index, buffer); }, made_room);
  if (made_room) neighbours().wake(index);
  return pumped;
}

Result<void> Connections::progress() {
  return progress(
      [this](std::size_t index, Buffer& buffer) { return links_[index].arrived.push_back(buffer); });
}

Result<void> Connections::progress(Receiver receiver) {
  if (Result<void> present = neighbours().check_present("progress"); !present) return present;
  // Trouble with one peer does not hold up the others.
  Result<void> first_error = take_requests();
  for (std::size_t index = 0; index < links_.size(); ++index) {
    if (const Result<void> moved = move_outgoing(index); !moved && first_error) first_error = moved;
    if (const Result<void> moved = move_incoming(index, receiver); !moved && first_error) first_error = moved;
  }
  return first_error;
}

bool Connections::can_move_a_link() const {
  for (std::size_t index = 0; index < links_.size(); ++index) {
    const Link& link = links_[index];
    if (link.was_asked && (!link.incoming.ring || link.incoming.can_pump())) return true;
    if (link.is_flushed()) continue;
    if (link.has_asked ? link.outgoing.ring->available() != 0 : queue_.inboxes_.has_room(index)) return true;
  }
  return false;
}

bool Connections::write_at_once(std::size_t index, const Buffer& buffer) {
  if (index >= links_.size() || !links_[index].outgoing.write_at_once(buffer)) return false;
  neighbours().wake(index);
  return true;
}

Result<void> Connections::post(int rank, Buffer buffer) {
  const Result<std::size_t> index = queue_.neighbour("send", rank);
  if (!index) return index.error();
  Link& link = links_[*index];
  if (*index == neighbours().self()) return link.arrived.push_back(buffer);
  if (!link.outgoing.ring) {
    Result<Segment> segment =
        Segment::create(SegmentKind::Posix, ring_name(neighbours().self(), *index).view(),
                        sizeof(Ring::Positions) + ring_bytes_);
    if (!segment) return segment.error();
    link.outgoing.ring.emplace(std::move(*segment), Ring::End::Writer);
    has_used_a_link_ = true;
  }
  if (Result<void> kept = link.outgoing.waiting.push_back(buffer); !kept) return kept;
  static_cast<void>(
      move_outgoing(*index));  // The message stays posted, and the next call meets the error again.
  return {};
}

Result<bool> Connections::attempt_flush(std::size_t index) {
  const Link& link = links_[index];
  if (link.is_flushed()) return true;
  const Result<void> moved = progress();
  if (!moved && !link.is_flushed()) return moved.error();
  return link.is_flushed();
}

Result<bool> Connections::try_flush(int rank) {
  const Result<std::size_t> index = queue_.neighbour("send", rank);
  if (!index) return index.error();
  return neighbours().try_with("send", *index, [&] { return attempt_flush(*index); });
}

Result<void> Connections::flush(int rank) {
  const Result<std::size_t> index = queue_.neighbour("send", rank);
  if (!index) return index.error();
  if (links_[*index].is_flushed()) return {};
  const Result<bool> flushed = neighbours().wait_for(
      "send", *index, [this] { return can_progress(); }, [&] { return attempt_flush(*index); });
  if (!flushed) return flushed.error();
  return {};
}

Result<void> Connections::send(int rank, Buffer buffer) {
  if (Result<void> posted = post(rank, std::move(buffer)); !posted) return posted;
  return flush(rank);
}

std::optional<Message> Connections::take_arrived(std::optional<std::size_t> index) {
  const std::size_t end = index ? *index + 1 : links_.size();
  for (std::size_t each = index.value_or(0); each < end; ++each) {
    BufferList& arrived = links_[each].arrived;
    if (!arrived.empty()) return Message{neighbours().rank(each), arrived.pop_front()};
  }
  return std::nullopt;
}

// The rings are read only once what came from them is used up. That holds back a fast sender, and gives
// every sender its turn.
Result<std::optional<Message>> Connections::attempt_receive(std::optional<std::size_t> index) {
  if (std::optional<Message> message = take_arrived(index)) return message;
  const Result<void> moved = progress();
  std::optional<Message> message = take_arrived(index);
  if (!moved && !message) return moved.error();
  return message;
}

Result<std::optional<std::size_t>> Connections::sender_index(std::optional<int> sender) const {
  if (!sender) return std::optional<std::size_t>();
  const Result<std::size_t> index = queue_.neighbour("receive", *sender);
  if (!index) return index.error();
  return std::optional(*index);
}

Result<std::optional<Message>> Connections::try_receive(std::optional<int> sender) {
  const Result<std::optional<std::size_t>> index = sender_index(sender);
  if (!index) return index.error();
  return neighbours().try_with("receive", *index, [&] { return attempt_receive(*index); });
}

Result<Message> Connections::receive(std::optional<int> sender) {
  const Result<std::optional<std::size_t>> index = sender_index(sender);
  if (!index) return index.error();
  if (std::optional<Message> waiting = take_arrived(*index)) return std::move(*waiting);
  auto message = neighbours().wait_for(
      "receive", *index, [this] { return can_progress(); }, [&] { return attempt_receive(*index); });
  if (!message) return message.error();
  return std::move(**message);
}

}  // namespace shmcheck
