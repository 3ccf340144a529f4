// Lays out the inboxes, and moves messages in and out of them.
#include "shmcheck/impl/queue/inboxes.hpp"

#include <cerrno>
#include <cstring>

#include "shmcheck/impl/base/cache_line.hpp"

namespace shmcheck {
namespace {

/// "shmqueue" on a little-endian processor.
constexpr std::uint64_t queue_magic = 0x6575'6575'716d'6873;
constexpr std::uint32_t queue_version = 1;

struct alignas(cache_line_bytes) QueueHeader {
  std::uint64_t magic;
  std::uint32_t version;
  QueueShape shape;
};

FixedString<47> spell_shape(const QueueShape& shape) {
  return FixedString<47>::of(shape.inboxes, " x ", shape.slots, " x ", shape.message_bytes);
}

}  // namespace

/// Messages ever put and ever taken. 64 bits do not wrap.
struct Inboxes::Counters {
  alignas(cache_line_bytes) std::atomic<std::uint64_t> tail;
  alignas(cache_line_bytes) std::atomic<std::uint64_t> head;
  alignas(cache_line_bytes) Presence presence;
};

/// The message's bytes follow it.
struct Inboxes::SlotHead {
  std::int32_t sender;
  std::uint32_t size;
};

std::size_t Inboxes::slot_bytes(const QueueShape& shape) {
  return round_up_to_cache_line(sizeof(SlotHead) + shape.message_bytes);
}

std::size_t Inboxes::inbox_bytes(const QueueShape& shape) {
  return sizeof(Counters) + shape.slots * slot_bytes(shape);
}

std::optional<std::size_t> Inboxes::total_bytes(const QueueShape& shape) {
  if (shape.inboxes == 0 || shape.slots == 0) return std::nullopt;
  if (slot_bytes(shape) > PTRDIFF_MAX / 2 / shape.inboxes / shape.slots) return std::nullopt;
  return sizeof(QueueHeader) + shape.inboxes * inbox_bytes(shape);
}

Result<Inboxes> Inboxes::create(std::string_view name, const QueueShape& shape) {
  const std::optional<std::size_t> bytes = total_bytes(shape);
  if (!bytes) return make_error("create", name, EINVAL, "a queue needs a slot, and must fit in memory");
  Result<Segment> segment = Segment::create(SegmentKind::Posix, name, *bytes);
  if (!segment) return segment.error();
  auto& header = *reinterpret_cast<QueueHeader*>(segment->bytes().data());
  header.magic = queue_magic;
  header.version = queue_version;
  header.shape = shape;
  return Inboxes(std::move(*segment), shape);
}

Result<Inboxes> Inboxes::open(std::string_view name, const QueueShape& least) {
  Result<Segment> segment = Segment::open(SegmentKind::Posix, name);
  if (!segment) return segment.error();
  const auto refuse = [name](std::string_view why) { return make_error("attach", name, EINVAL, why); };
  const std::span<std::byte> bytes = segment->bytes();
  const auto* header = reinterpret_cast<const QueueHeader*>(bytes.data());
  if (bytes.size() < sizeof(QueueHeader) || header->magic != queue_magic) return refuse("it is no queue");
  if (header->version != queue_version) return refuse("the queue has another layout version");
  const QueueShape shape = header->shape;
  if (total_bytes(shape) != bytes.size()) return refuse("the queue's shape does not match its size");
  if (shape.inboxes < least.inboxes || shape.slots < least.slots ||
      shape.message_bytes < least.message_bytes) {
    return refuse(FixedString<127>::of("it has ", spell_shape(shape), " inboxes x slots x bytes, but ",
                                       spell_shape(least), " are needed")
                      .view());
  }
  return Inboxes(std::move(*segment), shape);
}

Inboxes::Counters& Inboxes::counters(std::size_t inbox) const {
  return *reinterpret_cast<Counters*>(memory_ + sizeof(QueueHeader) + inbox * inbox_bytes(shape_));
}

Inboxes::SlotHead& Inboxes::slot(std::size_t inbox, std::uint64_t position) const {
  auto* slots = reinterpret_cast<std::byte*>(&counters(inbox) + 1);
  return *reinterpret_cast<SlotHead*>(slots + position % shape_.slots * slot_bytes(shape_));
}

Presence& Inboxes::presence(std::size_t inbox) const { return counters(inbox).presence; }

std::optional<std::uint64_t> Inboxes::free_position(std::size_t inbox) const {
  // The tail comes first, and acquires. An old head and a new tail could make it seem full though it never
  // was.
  const std::uint64_t tail = counters(inbox).tail.load(std::memory_order_acquire);
  const std::uint64_t head = counters(inbox).head.load(std::memory_order_acquire);
  if (tail > head && tail - head >= shape_.slots) return std::nullopt;
  return tail;
}

bool Inboxes::has_message(std::size_t inbox) const {
  const Counters& own = counters(inbox);
  return own.tail.load(std::memory_order_acquire) != own.head.load(std::memory_order_relaxed);
}

Result<void> Inboxes::check_size(std::span<const std::byte> message) const {
  if (message.size() > shape_.message_bytes) {
    return make_error("push", name().view(), EMSGSIZE,
                      FixedString<47>::of("the limit is ", shape_.message_bytes, " bytes").view());
  }
  return {};
}

Result<bool> Inboxes::put(std::size_t inbox, int sender, std::span<const std::byte> message) {
  const Result<SegmentLock> lock = segment_.lock();
  if (!lock) return lock.error();
  const std::optional<std::uint64_t> position = free_position(inbox);
  if (!position) return false;
  SlotHead& head = slot(inbox, *position);
  head = {sender, static_cast<std::uint32_t>(message.size())};
  if (!message.empty()) std::memcpy(&head + 1, message.data(), message.size());
  counters(inbox).tail.store(*position + 1, std::memory_order_release);
  return true;
}

Result<std::optional<Envelope>> Inboxes::take(std::size_t inbox, std::span<std::byte> room) {
  if (!has_message(inbox)) return std::optional<Envelope>();
  const std::uint64_t position = counters(inbox).head.load(std::memory_order_relaxed);
  const SlotHead& head = slot(inbox, position);
  const Envelope envelope{head.sender, head.size};
  if (envelope.size > shape_.message_bytes) {
    return make_error("pop", name().view(), EBADMSG, "a message is longer than its slot");
  }
  if (envelope.size > room.size()) {
    return make_error("pop", name().view(), EMSGSIZE,
                      FixedString<47>::of("the message has ", envelope.size, " bytes").view());
  }
  if (envelope.size != 0) std::memcpy(room.data(), &head + 1, envelope.size);
  counters(inbox).head.store(position + 1, std::memory_order_release);
  return std::optional(envelope);
}

}  // namespace shmcheck
