// Decides whether untrusted bytes hold a whole item of a given shape. It allocates nothing.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "shmcheck/impl/base/result.hpp"
#include "shmcheck/impl/codec/shape.hpp"

namespace shmcheck::codec::detail {

struct Extent {
  /// The offset after the item.
  std::size_t end = 0;
  /// How deep its records nest; 0 if it has none.
  unsigned depth = 0;
};

/// Checks the item at `offset`, and all inside it. A null `shape` accepts any well-formed item.
Result<Extent> check_item(std::span<const std::byte> bytes, std::size_t offset, const Shape* shape);

/// Checks only that a tag and a count are there, and that the rest could hold that many values.
Result<ItemHead> check_head(std::span<const std::byte> bytes, std::size_t offset);

/// Checks the magic bytes and the format version.
Result<void> check_buffer_header(std::span<const std::byte> bytes);

/// `int32`, `record 7`, or `type 99` for a tag that has no meaning.
FixedString<15> type_name(DataType type);

/// An error whose object is an offset in the buffer.
Error offset_error(std::string_view call, std::size_t offset, int code, std::string_view detail = {});

Error too_deep_error(std::string_view call, std::size_t offset);

}  // namespace shmcheck::codec::detail
