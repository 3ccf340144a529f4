// The kinds of value that can be accumulated, and the operators on them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace shmcheck {

/// One whose name ends in `Located` is a value and an `int`, with any padding left out by the layout.
enum class Element : std::uint8_t {
  Int8,
  Int16,
  Int32,
  Int64,
  Uint8,
  Uint16,
  Uint32,
  Uint64,
  Bool,
  Byte,
  Float,
  Double,
  LongDouble,
  FloatComplex,
  DoubleComplex,
  LongDoubleComplex,
  FloatLocated,
  DoubleLocated,
  LongLocated,
  IntLocated,
  ShortLocated,
  LongDoubleLocated,
};

enum class Operator : std::uint8_t {
  Max,
  Min,
  Sum,
  Product,
  LogicalAnd,
  BitAnd,
  LogicalOr,
  BitOr,
  LogicalXor,
  BitXor,
  MinLocation,
  MaxLocation,
  Replace,
  /// Leaves the value as it is.
  None,
};

inline constexpr std::size_t largest_element_bytes = 2 * sizeof(long double);

std::size_t bytes_of(Element element);

constexpr bool is_integer(Element element) { return element <= Element::Uint64; }

/// As in MPI's table of predefined reductions.
bool applies(Operator op, Element element);

/// Each of `values` becomes `operand op value`. Both hold whole elements side by side, aligned or not,
/// and they do not overlap.
void combine(Operator op, Element element, const std::byte* operands, std::span<std::byte> values);

}  // namespace shmcheck
