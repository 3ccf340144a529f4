// A typed buffer: values are packed at its end and unpacked from a cursor, in the same order.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>

#include "shmcheck/impl/base/result.hpp"
#include "shmcheck/impl/codec/reader.hpp"
#include "shmcheck/impl/codec/types.hpp"
#include "shmcheck/impl/codec/writer.hpp"

namespace shmcheck {

/// A call that fails leaves the buffer as it was: its bytes, its capacity and its cursor.
class Buffer {
 public:
  /// Every buffer starts with this many bytes, which name the format and its version.
  static constexpr std::size_t header_bytes = codec::detail::buffer_header.size();
  /// The capacity is a multiple of this.
  static constexpr std::size_t page_bytes = 4096;

  /// No items. Allocates nothing.
  Buffer() = default;
  /// Leaves `other` without items.
  Buffer(Buffer&& other) noexcept;
  Buffer& operator=(Buffer&& other) noexcept;

  /// A copy of another buffer's `bytes()`, or of a first part that includes the header. Only the header is
  /// checked now; items are checked as they are unpacked.
  static Result<Buffer> from_bytes(std::span<const std::byte> received);
  /// Adds the next part of what `from_bytes` began.
  Result<void> append_bytes(std::span<const std::byte> received);

  /// What to send: the header and every item, unpacked or not. Valid until the buffer grows or goes.
  [[nodiscard]] std::span<const std::byte> bytes() const {
    return storage_ ? std::span<const std::byte>(storage_.get(), size_) : codec::detail::buffer_header;
  }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  /// The offset in `bytes()` of the next item to unpack.
  [[nodiscard]] std::size_t cursor() const { return cursor_; }
  [[nodiscard]] bool at_end() const { return cursor_ == size_; }

  /// Exactly what `pack(item)` adds to `size()`.
  template <class T>
  static std::size_t packed_size(const T& item) {
    return codec::detail::Meter::of(item).size();
  }

  /// Makes room for `size()` to reach `total_bytes` without another allocation.
  Result<void> reserve(std::size_t total_bytes);

  /// Adds one item: a value, or a `std::vector` or `std::span` of values.
  template <class T>
  Result<void> pack(const T& item) {
    const auto meter = codec::detail::Meter::of(item);
    if (meter.deepest() > codec::max_depth) return codec::detail::too_deep_error("pack", size_);
    Storage outgrown;
    if (!make_room(meter.size(), outgrown)) return no_memory("pack", meter.size());
    codec::detail::Writer::write(storage_.get() + size_, item);
    size_ += meter.size();
    return {};
  }

  /// Takes the next item as one value, as a `std::vector` of values, or as a `codec::Value` of any type.
  template <class T>
  Result<T> unpack() {
    return codec::detail::Reader::unpack<T>(bytes(), cursor_);
  }

  /// Takes an item of numbers, ids or process names without allocating. Returns how many it had.
  template <codec::detail::Plain T, std::size_t Extent>
  Result<std::size_t> unpack_into(std::span<T, Extent> room) {
    return codec::detail::Reader::unpack_into<T>(bytes(), cursor_, room);
  }

  /// The type and count of the next item.
  [[nodiscard]] Result<codec::ItemHead> peek() const;
  /// Checks the next item and moves past it.
  Result<void> skip();
  /// Moves the cursor back to the first item.
  void rewind() { cursor_ = header_bytes; }
  /// Drops all items, and keeps the memory.
  void clear() { size_ = cursor_ = header_bytes; }

  /// The vitals and every item, as lines of ASCII. It ends with the reason at the first malformed item.
  [[nodiscard]] Result<std::string> dump() const;

 private:
  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };
  using Storage = std::unique_ptr<std::byte, Free>;

  /// The old memory goes to `outgrown`, because what the caller is adding may lie in it.
  bool make_room(std::size_t more_bytes, Storage& outgrown) {
    return (storage_ && more_bytes <= capacity_ - size_) || grow(more_bytes, outgrown);
  }
  bool grow(std::size_t more_bytes, Storage& outgrown);
  [[nodiscard]] Error no_memory(std::string_view call, std::size_t more_bytes) const;

  Storage storage_;
  std::size_t capacity_ = 0;
  std::size_t size_ = header_bytes;
  std::size_t cursor_ = header_bytes;
};

}  // namespace shmcheck
