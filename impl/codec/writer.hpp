// Turns values into items in two passes: `Meter` finds the exact size, and `Writer` fills that much room.
#pragma once

#include <algorithm>
#include <cstdint>

#include "shmcheck/impl/codec/shape.hpp"

namespace shmcheck::codec::detail {

/// Leads `out` through the parts of a value in wire order. Both passes share it, so they cannot disagree.
template <class Out, class T>
void emit_item(Out& out, const T& item);

template <class Out, class T>
void emit_value(Out& out, const T& value) {
  if constexpr (Plain<T>) {
    out.plain(value);
  } else if constexpr (std::same_as<T, Null>) {
    out.plain(std::byte{0});
  } else if constexpr (std::same_as<T, bool>) {
    out.plain(static_cast<std::byte>(value));
  } else if constexpr (Text<T>) {
    const std::string_view text = value;
    out.count(text.size());
    out.bytes(text.data(), text.size());
  } else if constexpr (std::same_as<T, ByteObject>) {
    out.count(value.bytes.size());
    out.bytes(value.bytes.data(), value.bytes.size());
  } else {
    out.count(field_count<T>);
    out.descend(1);
    std::apply([&](auto... field) { (emit_item(out, value.*field), ...); }, T::codec_fields);
    out.ascend(1);
  }
}

template <class Out, class T>
void emit_item(Out& out, const T& item) {
  if constexpr (std::same_as<T, Value>) {
    out.descend(item.depth());
    out.bytes(item.bytes().data(), item.bytes().size());
    out.ascend(item.depth());
  } else if constexpr (is_array<T>) {
    using Element = typename T::value_type;
    out.plain(checked_tag<Element>());
    out.count(item.size());
    if constexpr (Plain<Element>) {
      out.plain_array(item.data(), item.size());
    } else {
      for (const Element& value : item) emit_value(out, value);
    }
  } else {
    out.plain(checked_tag<T>());
    out.count(1);
    emit_value(out, item);
  }
}

class Meter {
 public:
  template <class T>
  static Meter of(const T& item) {
    Meter meter;
    emit_item(meter, item);
    return meter;
  }

  /// Views of the same memory can add up to more than 64 bits. Then it is `SIZE_MAX`, which nothing holds.
  [[nodiscard]] std::size_t size() const {
    return size_ > SIZE_MAX ? SIZE_MAX : static_cast<std::size_t>(size_);
  }
  [[nodiscard]] unsigned deepest() const { return deepest_; }

  template <Plain T>
  void plain(const T& /*value*/) {
    size_ += sizeof(T);
  }
  template <Plain T>
  void plain_array(const T* /*values*/, std::size_t length) {
    size_ += length * sizeof(T);
  }
  void count(std::uint64_t number) { size_ += count_bytes(number); }
  void bytes(const void* /*from*/, std::size_t length) { size_ += length; }
  void descend(unsigned levels) {
    depth_ += levels;
    deepest_ = std::max(deepest_, depth_);
  }
  void ascend(unsigned levels) { depth_ -= levels; }

 private:
  __uint128_t size_ = 0;
  unsigned depth_ = 0;
  unsigned deepest_ = 0;
};

class Writer {
 public:
  /// `room` has the size that `Meter` found.
  template <class T>
  static void write(std::byte* room, const T& item) {
    Writer writer(room);
    emit_item(writer, item);
  }

  template <Plain T>
  void plain(const T& value) {
    convert_each<Word<T>>(claim(sizeof(T)), &value, words_in<T>);
  }
  template <Plain T>
  void plain_array(const T* values, std::size_t length) {
    convert_array<Word<T>>(claim(length * sizeof(T)), values, length * words_in<T>);
  }
  void count(std::uint64_t number) {
    if (number < long_count) [[likely]] {
      plain(static_cast<std::uint8_t>(number));
    } else {
      plain(long_count);
      plain(number);
    }
  }
  void bytes(const void* from, std::size_t length) {
    if (length != 0) std::memcpy(claim(length), from, length);
  }
  void descend(unsigned /*levels*/) {}
  void ascend(unsigned /*levels*/) {}

 private:
  explicit Writer(std::byte* at) : at_(at) {}

  std::byte* claim(std::size_t length) {
    at_ += length;
    return at_ - length;
  }

  std::byte* at_;
};

}  // namespace shmcheck::codec::detail
