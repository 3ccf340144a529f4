// A stream of bytes from one process to another, through a segment of its own.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "shmcheck/impl/base/cache_line.hpp"
#include "shmcheck/impl/segment/segment.hpp"

namespace shmcheck {

/// One end, which either writes or reads.
class Ring {
 public:
  enum class End : std::uint8_t { Writer, Reader };

  /// The ring's bytes follow these in the segment. Both only grow, and 64 bits do not wrap.
  struct Positions {
    alignas(cache_line_bytes) std::atomic<std::uint64_t> written;
    alignas(cache_line_bytes) std::atomic<std::uint64_t> read;
  };

  /// The segment is larger than `Positions`, and was zero before either end used it.
  Ring(Segment segment, End end) : segment_(std::move(segment)), memory_(segment_.bytes()), end_(end) {}

  Segment& segment() { return segment_; }

  /// How many bytes can be written or read now.
  [[nodiscard]] std::size_t available() const {
    if (end_ == End::Reader) return positions().written.load(std::memory_order_acquire) - position_;
    return storage().size() - (position_ - positions().read.load(std::memory_order_acquire));
  }

  [[nodiscard]] bool has_been_read() const { return positions().read.load(std::memory_order_relaxed) != 0; }

  /// The next bytes that lie side by side: at most `most`, which is no more than is available.
  [[nodiscard]] std::span<std::byte> next(std::size_t most) const {
    const std::span<std::byte> rest = storage().subspan(position_ % storage().size());
    return rest.first(std::min(most, rest.size()));
  }
  void advance(std::size_t bytes) { position_ += bytes; }

  /// Shows the other end how far this one has advanced.
  void publish() const {
    (end_ == End::Writer ? positions().written : positions().read)
        .store(position_, std::memory_order_release);
  }

 private:
  [[nodiscard]] Positions& positions() const { return *reinterpret_cast<Positions*>(memory_.data()); }
  [[nodiscard]] std::span<std::byte> storage() const { return memory_.subspan(sizeof(Positions)); }

  Segment segment_;
  std::span<std::byte> memory_;
  End end_;
  std::uint64_t position_ = 0;
};

}  // namespace shmcheck
