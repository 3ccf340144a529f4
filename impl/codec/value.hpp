// One item of any type, users' records and arrays included.
#pragma once

#include <algorithm>
#include <string>

#include "shmcheck/impl/codec/reader.hpp"
#include "shmcheck/impl/codec/writer.hpp"

namespace shmcheck::codec {

/// It keeps the item packed, so a process can forward a record whose type it does not know.
class Value {
 public:
  /// One null.
  Value() = default;

  template <class T>
  static Result<Value> of(const T& item) {
    const auto meter = detail::Meter::of(item);
    if (meter.deepest() > max_depth) return detail::too_deep_error("pack", 0);
    Value value;
    if (meter.size() > value.item_.max_size() ||
        !detail::has_memory_for([&] { value.item_.resize(meter.size()); }))
      return detail::offset_error("pack", 0, ENOMEM);
    detail::Writer::write(reinterpret_cast<std::byte*>(value.item_.data()), item);
    value.depth_ = meter.deepest();
    return value;
  }

  /// Fails as `Buffer::unpack` does. Offsets count from the start of this item.
  template <class T>
  [[nodiscard]] Result<T> get() const {
    std::size_t offset = 0;
    return detail::Reader::unpack<T>(bytes(), offset);
  }

  [[nodiscard]] ItemHead head() const {
    const std::byte* at = bytes().data();
    return detail::take_head(at);
  }

  /// How deep its records nest; 0 if it has none.
  [[nodiscard]] unsigned depth() const { return item_.empty() ? 0 : depth_; }

  /// The packed item.
  [[nodiscard]] std::span<const std::byte> bytes() const {
    return item_.empty() ? one_null : std::as_bytes(std::span(item_));
  }

  /// Compares the packed items, so a NaN equals itself and 0.0 differs from -0.0.
  bool operator==(const Value& other) const {
    return bytes().size() == other.bytes().size() &&
           std::memcmp(bytes().data(), other.bytes().data(), bytes().size()) == 0;
  }

 private:
  friend class detail::Reader;

  static constexpr std::array one_null = {std::byte{0}, static_cast<std::byte>(DataType::Null), std::byte{1},
                                          std::byte{0}};

  void assign(std::span<const std::byte> item, unsigned levels) {
    item_.assign(reinterpret_cast<const char*>(item.data()), item.size());
    depth_ = levels;
  }

  /// A string, since that holds a small item without allocating. Empty, as after a move, means one null.
  std::string item_;
  unsigned depth_ = 0;
};

}  // namespace shmcheck::codec
