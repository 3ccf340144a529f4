// Cuts buffers into pieces and joins them again.
#include "shmcheck/impl/connections/channel.hpp"

#include <cstring>
#include <utility>

namespace shmcheck {
namespace {

using Length = std::uint64_t;

/// The memory of a buffer of up to this size serves the next one too.
constexpr std::size_t largest_kept_bytes = 64 * 1024;

/// Every buffer has the same header, so it need not travel.
std::span<const std::byte> items_of(const Buffer& buffer) {
  return buffer.bytes().subspan(Buffer::header_bytes);
}

}  // namespace

bool OutgoingChannel::pump() {
  // The reader's position is in the reader's cache, so it is looked at only when the known room is used up.
  const auto can_write = [this] {
    if (waiting.empty()) return false;
    if (known_room_ == 0) known_room_ = ring->available();
    return known_room_ != 0;
  };
  if (!can_write()) return false;
  do {
    if (write(waiting.front())) waiting.pop_front();
  } while (can_write());
  ring->publish();
  return true;
}

bool OutgoingChannel::write_at_once(const Buffer& buffer) {
  if (!waiting.empty() || known_room_ < sizeof(Length) + items_of(buffer).size()) return false;
  write(buffer);
  ring->publish();
  return true;
}

bool OutgoingChannel::write(const Buffer& buffer) {
  const std::span<const std::byte> items = items_of(buffer);
  const Length length = items.size();
  while (bytes_written_ != sizeof length + length) {
    if (known_room_ == 0) return false;
    const std::span<const std::byte> rest = bytes_written_ < sizeof length
                                                ? std::as_bytes(std::span(&length, 1)).subspan(bytes_written_)
                                                : items.subspan(bytes_written_ - sizeof length);
    const std::span<std::byte> piece = ring->next(std::min(known_room_, rest.size()));
    std::memcpy(piece.data(), rest.data(), piece.size());
    ring->advance(piece.size());
    known_room_ -= piece.size();
    bytes_written_ += piece.size();
  }
  bytes_written_ = 0;
  return true;
}

Result<void> IncomingChannel::pump(Receiver receiver, bool& made_room) {
  const std::size_t at_first = ring->available();
  std::size_t available = at_first;
  Result<void> outcome = read(receiver, available);
  made_room = available != at_first;
  if (made_room) ring->publish();
  return outcome;
}

std::size_t IncomingChannel::missing_bytes() const {
  return has_length() ? Buffer::header_bytes + length_ - partial_.size()
                      : sizeof length_ - length_bytes_read_;
}

Result<void> IncomingChannel::read(Receiver receiver, std::size_t& available) {
  while (true) {
    const std::size_t missing = missing_bytes();
    if (missing == 0) {
      if (Result<void> taken = receiver(partial_); !taken) return taken;
      partial_.clear();
      if (partial_.capacity() > largest_kept_bytes) partial_ = {};
      length_bytes_read_ = 0;
      continue;
    }
    if (available == 0) return {};
    const std::span<const std::byte> piece = ring->next(std::min(available, missing));
    if (has_length()) {
      if (Result<void> room = partial_.reserve(Buffer::header_bytes + length_); !room) return room;
      if (Result<void> added = partial_.append_bytes(piece); !added) return added;
    } else {
      std::memcpy(reinterpret_cast<std::byte*>(&length_) + length_bytes_read_, piece.data(), piece.size());
      length_bytes_read_ += piece.size();
    }
    ring->advance(piece.size());
    available -= piece.size();
  }
}

}  // namespace shmcheck
