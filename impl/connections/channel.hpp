// Buffers over a ring. Each goes as 8 bytes of length and then its items, in pieces as the ring has room.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "shmcheck/impl/base/callback.hpp"
#include "shmcheck/impl/base/result.hpp"
#include "shmcheck/impl/codec/buffer.hpp"
#include "shmcheck/impl/connections/buffer_list.hpp"
#include "shmcheck/impl/connections/ring.hpp"

namespace shmcheck {

class OutgoingChannel {
 public:
  /// Empty until the first use.
  std::optional<Ring> ring;
  /// Not yet wholly in the ring.
  BufferList waiting;

  /// Writes what fits. True if that was anything.
  bool pump();
  /// Writes all of the buffer, or nothing if another is waiting or the room is not known to suffice.
  bool write_at_once(const Buffer& buffer);

 private:
  /// Goes on with the buffer as far as the known room allows. True if that was to its end.
  bool write(const Buffer& buffer);

  /// Of the first waiting buffer, its length included.
  std::size_t bytes_written_ = 0;
  std::size_t known_room_ = 0;
};

class IncomingChannel {
 public:
  /// Empty until the writer's request has been answered.
  std::optional<Ring> ring;

  /// Is given each whole buffer, and may take its memory. If it fails, it is given the same one again.
  using Receiver = Callback<Result<void>(Buffer&)>;

  [[nodiscard]] bool can_pump() const { return missing_bytes() == 0 || ring->available() != 0; }
  /// Reads what is there, and sets `made_room` if that was anything. After an error it can go on.
  Result<void> pump(Receiver receiver, bool& made_room);

 private:
  [[nodiscard]] bool has_length() const { return length_bytes_read_ == sizeof length_; }
  /// Of the length, or else of the buffer.
  [[nodiscard]] std::size_t missing_bytes() const;
  Result<void> read(Receiver receiver, std::size_t& available);

  std::uint64_t length_ = 0;
  std::size_t length_bytes_read_ = 0;
  Buffer partial_;
};

}  // namespace shmcheck
