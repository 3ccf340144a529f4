// The fixed pieces of the wire format: the buffer's header, tags and counts. See docs/codec.md.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "shmcheck/impl/codec/byte_order.hpp"
#include "shmcheck/impl/codec/types.hpp"

namespace shmcheck::codec::detail {

static_assert(sizeof(std::size_t) == sizeof(std::uint64_t), "counts are used as sizes");

inline constexpr std::byte format_version{1};
inline constexpr std::array buffer_header = {std::byte{'S'}, std::byte{'C'}, std::byte{'B'}, format_version};

inline constexpr std::size_t tag_bytes = sizeof(DataType);

/// A smaller count is one byte. Any other is this byte and then eight more.
inline constexpr std::uint8_t long_count = 255;

constexpr std::size_t count_bytes(std::uint64_t count) { return count < long_count ? 1 : 1 + sizeof(count); }

/// Reads a count that is known to be whole, and moves past it.
inline std::uint64_t take_count(const std::byte*& at) {
  const auto first = static_cast<std::uint8_t>(*at++);
  if (first < long_count) [[likely]]
    return first;
  at += sizeof(std::uint64_t);
  return load_network<std::uint64_t>(at - sizeof(std::uint64_t));
}

/// Reads a tag and a count that are known to be whole, and moves past them.
inline ItemHead take_head(const std::byte*& at) {
  const DataType type{load_network<std::uint16_t>(at)};
  at += tag_bytes;
  return {type, take_count(at)};
}

/// How one value of a type is laid out.
enum class Layout : std::uint8_t {
  Unknown,
  /// `width` bytes, of which every pattern is a value.
  Fixed,
  /// One byte, which is 0 or, for a bool, 1.
  Flag,
  /// A count, then that many bytes.
  Bytes,
  /// A count, then that many items.
  Record,
};

struct TypeInfo {
  std::string_view name;
  Layout layout = Layout::Unknown;
  /// The fewest bytes that a value takes. It is never 0, so the input bounds every count.
  std::uint8_t width = 1;
};

/// Indexed by tag.
inline constexpr auto built_in_types = std::to_array<TypeInfo>({
    {"unknown", Layout::Unknown},
    {"null", Layout::Flag},
    {"bool", Layout::Flag},
    {"byte", Layout::Fixed, 1},
    {"int8", Layout::Fixed, 1},
    {"int16", Layout::Fixed, 2},
    {"int32", Layout::Fixed, 4},
    {"int64", Layout::Fixed, 8},
    {"uint8", Layout::Fixed, 1},
    {"uint16", Layout::Fixed, 2},
    {"uint32", Layout::Fixed, 4},
    {"uint64", Layout::Fixed, 8},
    {"float", Layout::Fixed, 4},
    {"double", Layout::Fixed, 8},
    {"string", Layout::Bytes},
    {"byte-object", Layout::Bytes},
    {"process-name", Layout::Fixed, 12},
    {"cell-id", Layout::Fixed, 4},
    {"job-id", Layout::Fixed, 4},
    {"rank-id", Layout::Fixed, 4},
    {"node-state", Layout::Fixed, 1},
    {"job-state", Layout::Fixed, 1},
    {"process-state", Layout::Fixed, 1},
    {"exit-code", Layout::Fixed, 4},
    {"command", Layout::Fixed, 2},
    {"address-mode", Layout::Fixed, 2},
    {"notify-action", Layout::Fixed, 2},
    {"notify-id", Layout::Fixed, 4},
    {"data-type", Layout::Fixed, 2},
    {"key-value", Layout::Record},
    {"registry-value", Layout::Record},
    {"app-context", Layout::Record},
    {"context-map", Layout::Record},
    {"subscription", Layout::Record},
    {"notify-data", Layout::Record},
});
inline constexpr TypeInfo user_record_info = {"record", Layout::Record};

constexpr const TypeInfo& type_info(DataType type) {
  const auto tag = static_cast<std::size_t>(type);
  if (tag < built_in_types.size()) return built_in_types[tag];
  return type >= DataType::FirstUserRecord ? user_record_info : built_in_types[0];
}

}  // namespace shmcheck::codec::detail
