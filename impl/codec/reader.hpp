// Builds values from items. It runs only after `check_item`, so bad input never reaches an allocation.
#pragma once

#include <algorithm>
#include <cerrno>
#include <utility>

#include "shmcheck/impl/codec/allocation.hpp"
#include "shmcheck/impl/codec/check.hpp"

namespace shmcheck::codec::detail {

class Reader {
 public:
  /// Checks and builds the item at `offset`, which moves past it only on success.
  template <class T>
  static Result<T> unpack(std::span<const std::byte> bytes, std::size_t& offset) {
    const Result<Extent> extent = check_item(bytes, offset, shape_of<T>());
    if (!extent) return extent.error();
    T result{};
    Reader reader(bytes.first(extent->end), offset);
    if (!has_memory_for([&] { reader.item(result); })) return offset_error("unpack", offset, ENOMEM);
    offset = extent->end;
    return result;
  }

  /// The same into the caller's array. Returns the number of values.
  template <Plain T>
  static Result<std::size_t> unpack_into(std::span<const std::byte> bytes, std::size_t& offset,
                                         std::span<T> room) {
    const Result<Extent> extent = check_item(bytes, offset, shape_of<std::span<T>>());
    if (!extent) return extent.error();
    Reader reader(bytes, offset);
    const std::size_t count = take_head(reader.at_).count;
    if (count > room.size()) {
      return offset_error("unpack", offset, EMSGSIZE,
                          FixedString<63>::of(count, " values, room for ", room.size()).view());
    }
    reader.plain_array(room.data(), count);
    offset = extent->end;
    return count;
  }

 private:
  Reader(std::span<const std::byte> bytes, std::size_t offset)
      : at_(bytes.data() + offset), end_(bytes.data() + bytes.size()) {}

  template <class T>
  void item(T& result) {
    if constexpr (std::same_as<T, Value>) {
      const Extent extent = *check_item({at_, end_}, 0, nullptr);
      result.assign(take(extent.end), extent.depth);
    } else if constexpr (is_array<T>) {
      array(result, take_head(at_).count);
    } else {
      take(tag_bytes + count_bytes(1));
      value(result);
    }
  }

  template <class T>
  void array(std::vector<T>& values, std::size_t count) {
    // A record's constructor may have put something there.
    values.clear();
    values.reserve(count);
    if constexpr (Plain<T>) {
      // A vector zeroes what it grows by. In small steps those bytes are overwritten while still in the
      // cache.
      constexpr std::size_t step = 2048 / sizeof(T);
      for (std::size_t done = 0; done < count; done += step) {
        values.resize(std::min(done + step, count));
        plain_array(&values[done], values.size() - done);
      }
    } else if constexpr (std::same_as<T, bool>) {
      for (const std::byte flag : take(count)) values.push_back(flag != std::byte{0});
    } else if constexpr (std::same_as<T, std::string>) {
      for (; count != 0; --count) values.emplace_back(text());
    } else {
      for (; count != 0; --count) value(values.emplace_back());
    }
  }

  template <class T>
  void value(T& result) {
    if constexpr (Plain<T>) {
      convert_each<Word<T>>(&result, take(sizeof(T)).data(), words_in<T>);
    } else if constexpr (std::same_as<T, Null>) {
      take(1);
    } else if constexpr (std::same_as<T, bool>) {
      result = take(1)[0] != std::byte{0};
    } else if constexpr (Text<T>) {
      static_assert(std::same_as<T, std::string>, "a view would dangle: unpack text as std::string");
      result = text();
    } else if constexpr (std::same_as<T, ByteObject>) {
      const std::span<const std::byte> bytes = take(take_count(at_));
      result.bytes.assign(bytes.begin(), bytes.end());
    } else {
      take(count_bytes(field_count<T>));
      std::apply([&](auto... field) { (item(result.*field), ...); }, T::codec_fields);
    }
  }

  template <Plain T>
  void plain_array(T* values, std::size_t count) {
    convert_array<Word<T>>(values, take(count * sizeof(T)).data(), count * words_in<T>);
  }

  std::string_view text() {
    const std::span<const std::byte> bytes = take(take_count(at_));
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }

  std::span<const std::byte> take(std::size_t length) { return {std::exchange(at_, at_ + length), length}; }

  const std::byte* at_;
  const std::byte* end_;
};

}  // namespace shmcheck::codec::detail
