// Which bytes of memory a transfer covers, and a cursor that walks over them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

namespace shmcheck {

struct Block {
  std::int64_t offset = 0;
  /// Above 0.
  std::int64_t bytes = 0;
};

/// `count` items, each `stride` bytes after the one before, and each made of `blocks` in that order.
struct Layout {
  std::span<const Block> blocks;
  std::int64_t stride = 0;
  std::int64_t count = 0;

  static Layout contiguous(std::size_t bytes) {
    static constexpr Block one_byte{.offset = 0, .bytes = 1};
    return {{&one_byte, 1}, 1, static_cast<std::int64_t>(bytes)};
  }

  /// The items form one block.
  [[nodiscard]] bool is_dense() const { return blocks.size() == 1 && blocks[0].bytes == stride; }

  /// How many bytes there are if they form one block that starts at the base; otherwise 0 or less.
  [[nodiscard]] std::int64_t plain_bytes() const {
    std::int64_t bytes = 0;
    return is_dense() && blocks[0].offset == 0 && stride > 0 && !__builtin_mul_overflow(stride, count, &bytes)
               ? bytes
               : 0;
  }

  /// All of the bytes lie from `begin` to just before `end`.
  struct Reach {
    std::int64_t bytes = 0;
    std::int64_t begin = 0;
    std::int64_t end = 0;
  };

  /// Empty if the count is negative, a block is empty, or a result needs more than 64 bits.
  [[nodiscard]] std::optional<Reach> reach() const {
    if (count < 0) return std::nullopt;
    if (count == 0 || blocks.empty()) return Reach{};
    std::int64_t bytes = 0;
    std::int64_t begin = INT64_MAX;
    std::int64_t end = INT64_MIN;
    bool is_wrong = false;
    for (const Block& block : blocks) {
      std::int64_t block_end = 0;
      is_wrong |= block.bytes <= 0 || __builtin_add_overflow(block.offset, block.bytes, &block_end) ||
                  __builtin_add_overflow(bytes, block.bytes, &bytes);
      begin = std::min(begin, block.offset);
      end = std::max(end, block_end);
    }
    std::int64_t to_last = 0;
    is_wrong |= __builtin_mul_overflow(stride, count - 1, &to_last) ||
                __builtin_mul_overflow(bytes, count, &bytes) ||
                (to_last < 0 ? __builtin_add_overflow(begin, to_last, &begin)
                             : __builtin_add_overflow(end, to_last, &end));
    if (is_wrong) return std::nullopt;
    return Reach{bytes, begin, end};
  }
};

/// Memory that is read.
struct Source {
  const void* base = nullptr;
  Layout layout;

  template <class T>
  static Source of(const T& value) {
    return {&value, Layout::contiguous(sizeof value)};
  }
};

/// Memory that is written.
struct Sink {
  void* base = nullptr;
  Layout layout;

  template <class T>
  static Sink of(T& value) {
    return {&value, Layout::contiguous(sizeof value)};
  }
};

/// The layout must have a `reach`, and no call may ask for more bytes than are left of it.
class Cursor {
 public:
  /// Addresses are numbers here, since a null base with absolute offsets is legal.
  Cursor(std::uintptr_t base, const Layout& layout)
      : blocks_(layout.blocks), stride_(layout.stride), item_(base) {
    if (layout.is_dense()) {
      position_ = base + blocks_[0].offset;
      left_ = stride_ * layout.count;
    }
  }
  Cursor(const void* base, const Layout& layout) : Cursor(reinterpret_cast<std::uintptr_t>(base), layout) {}
  explicit Cursor(const Source& source) : Cursor(source.base, source.layout) {}
  explicit Cursor(const Sink& sink) : Cursor(sink.base, sink.layout) {}

  /// Moves past the next bytes that lie side by side, at most `most` of them, and returns them.
  std::span<std::byte> next(std::size_t most) {
    if (left_ == 0) enter_block();
    const std::span<std::byte> piece(reinterpret_cast<std::byte*>(position_), std::min(most, left_));
    position_ += piece.size();
    left_ -= piece.size();
    return piece;
  }

  void read(std::span<std::byte> into) {
    while (!into.empty()) {
      const std::span<const std::byte> piece = next(into.size());
      std::memmove(into.data(), piece.data(), piece.size());
      into = into.subspan(piece.size());
    }
  }

  void write(std::span<const std::byte> from) {
    while (!from.empty()) {
      const std::span<std::byte> piece = next(from.size());
      std::memmove(piece.data(), from.data(), piece.size());
      from = from.subspan(piece.size());
    }
  }

  void copy_from(Cursor& other, std::size_t bytes) {
    while (bytes != 0) {
      const std::span<const std::byte> piece = other.next(bytes);
      write(piece);
      bytes -= piece.size();
    }
  }

 private:
  void enter_block() {
    if (next_block_ == blocks_.size()) {
      next_block_ = 0;
      item_ += stride_;
    }
    const Block& block = blocks_[next_block_++];
    position_ = item_ + block.offset;
    left_ = block.bytes;
  }

  std::span<const Block> blocks_;
  std::int64_t stride_;
  std::uintptr_t item_;
  std::size_t next_block_ = 0;
  std::uintptr_t position_ = 0;
  std::size_t left_ = 0;
};

}  // namespace shmcheck
