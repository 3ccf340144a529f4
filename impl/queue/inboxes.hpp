// The queue's shared memory: for each rank of a host, an inbox that all may write and that rank reads.
//
// Writers take turns under the segment's lock, and a message exists once one store has moved the tail past
// it. So a writer that dies leaves nothing to repair. Persistent queues have this layout, which
// docs/messaging.md gives: any change needs a new version.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "shmcheck/impl/base/result.hpp"
#include "shmcheck/impl/segment/segment.hpp"

namespace shmcheck {

struct QueueShape {
  std::uint32_t inboxes = 0;
  /// Of each inbox.
  std::uint32_t slots = 0;
  std::uint32_t message_bytes = 0;
};

/// What comes with a message.
struct Envelope {
  /// A rank of the job that sent it, which for a persistent queue may be an earlier job.
  int sender = 0;
  std::size_t size = 0;
};

enum class Attendance : std::uint32_t { Present, Finished, GaveUp };

/// What an inbox's reader tells its peers about itself.
struct Presence {
  std::atomic<Attendance> attendance;
  /// A futex.
  std::atomic<std::uint32_t> is_asleep;
};

class Inboxes {
 public:
  /// Nobody may learn the name before this returns.
  static Result<Inboxes> create(std::string_view name, const QueueShape& shape);
  /// Fails unless the segment holds a queue that is at least of that shape.
  static Result<Inboxes> open(std::string_view name, const QueueShape& least);

  [[nodiscard]] const SegmentName& name() const { return segment_.descriptor().name; }
  Result<void> unlink() { return segment_.unlink(); }

  /// Without the lock, so that writers who wait for room do not fight over it.
  [[nodiscard]] bool has_room(std::size_t inbox) const { return free_position(inbox).has_value(); }
  [[nodiscard]] bool has_message(std::size_t inbox) const;

  Result<void> check_size(std::span<const std::byte> message) const;
  /// False if the inbox is full. The message has passed `check_size`.
  Result<bool> put(std::size_t inbox, int sender, std::span<const std::byte> message);
  /// Empty if the inbox is. A message that does not fit `room` is an error, and stays.
  Result<std::optional<Envelope>> take(std::size_t inbox, std::span<std::byte> room);

  [[nodiscard]] Presence& presence(std::size_t inbox) const;

 private:
  struct Counters;
  struct SlotHead;

  Inboxes(Segment segment, const QueueShape& shape)
      : segment_(std::move(segment)), memory_(segment_.bytes().data()), shape_(shape) {}

  static std::size_t slot_bytes(const QueueShape& shape);
  static std::size_t inbox_bytes(const QueueShape& shape);
  /// Empty if no queue can have that shape.
  static std::optional<std::size_t> total_bytes(const QueueShape& shape);

  [[nodiscard]] Counters& counters(std::size_t inbox) const;
  [[nodiscard]] SlotHead& slot(std::size_t inbox, std::uint64_t position) const;
  /// Where the next message goes; empty if there is no room.
  [[nodiscard]] std::optional<std::uint64_t> free_position(std::size_t inbox) const;

  Segment segment_;
  std::byte* memory_;
  QueueShape shape_;
};

}  // namespace shmcheck
