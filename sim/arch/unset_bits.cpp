#include "shmcheck/sim/arch/unset_bits.hpp"

#include <algorithm>
#include <cstring>
#include <span>

namespace shmcheck::sim::arch {
namespace {

UnsetByte either_cause(const Bytes& left, const Bytes& right) {
  return left.is_set() ? right.first_unset() : left.first_unset();
}

/// The least and the greatest number that an operand may stand for. With `bias`, as a signed number.
struct Interval {
  explicit Interval(const Bytes& bytes, std::uint64_t bias = 0)
      : least((bytes.number() ^ bias) & ~bytes.mask()), greatest((bytes.number() ^ bias) | bytes.mask()) {}

  [[nodiscard]] bool may_be_either_side_of(Interval other) const {
    return least < other.greatest && greatest >= other.least;
  }

  std::uint64_t least;
  std::uint64_t greatest;
};

std::uint64_t sign_bit(const Bytes& bytes) { return std::uint64_t{1} << (8 * bytes.size - 1); }

}  // namespace

UnsetByte Bytes::first_unset() const {
  for (const UnsetByte byte : std::span(unset).first(size)) {
    if (byte.bits != 0) return byte;
  }
  return {};
}

bool Bytes::is_wholly_unset() const {
  return std::ranges::all_of(std::span(unset).first(size), [](UnsetByte byte) { return byte.bits != 0; });
}

std::uint64_t Bytes::number() const {
  std::uint64_t result = 0;
  std::memcpy(&result, values.data(), std::min<std::size_t>(size, sizeof result));
  return result;
}

std::uint64_t Bytes::mask() const {
  std::uint64_t result = 0;
  for (unsigned index = 0; index < std::min(size, 8U); ++index)
    result |= std::uint64_t{unset[index].bits} << (8 * index);
  return result;
}

Bytes Bytes::derived(unsigned size, std::uint64_t mask, UnsetByte cause) {
  Bytes result{size};
  for (unsigned index = 0; index < std::min(size, 8U); ++index)
    result.unset[index] = {.bits = mask >> (8 * index) & 0xff, .origin = cause.origin};
  return result;
}

Bytes combine(Bitwise operation, const Bytes& left, const Bytes& right) {
  Bytes result{left.size};
  for (unsigned index = 0; index < left.size; ++index) {
    const UnsetByte first = left.unset[index];
    const UnsetByte second = right.unset[index];
    UnsetByte& byte = result.unset[index] = first.bits != 0 ? first : second;
    const bool is_alone = first.bits == 0 || second.bits == 0;
    if (operation == Bitwise::Xor) {
      // Compilers merge bits into a word as `((old ^ new) & mask) ^ old`, where the old ones cancel.
      const bool cancels = first.is_linear != 0 && second.is_linear != 0 && first.origin == second.origin;
      byte.bits = cancels ? first.bits ^ second.bits : first.bits | second.bits;
      if (!is_alone && !cancels) byte.is_linear = 0;
      continue;
    }
    // A set 0 decides a bit of `and`, and a set 1 one of `or`.
    const unsigned flip = operation == Bitwise::Or ? 0xff : 0;
    byte.bits =
        static_cast<std::uint8_t>((first.bits & second.bits) | (first.bits & (right.values[index] ^ flip)) |
                                  (second.bits & (left.values[index] ^ flip)));
    if (!is_alone) byte.is_linear = 0;
  }
  return result;
}

Bytes add(const Bytes& left, const Bytes& right) {
  const Interval first(left);
  const Interval second(right);
  const std::uint64_t carries = (first.least + second.least) ^ (first.greatest + second.greatest);
  return Bytes::derived(left.size, left.mask() | right.mask() | carries, either_cause(left, right));
}

Bytes subtract(const Bytes& left, const Bytes& right) {
  const Interval first(left);
  const Interval second(right);
  const std::uint64_t borrows = (first.least - second.greatest) ^ (first.greatest - second.least);
  return Bytes::derived(left.size, left.mask() | right.mask() | borrows, either_cause(left, right));
}

Bytes spread(unsigned size, UnsetByte cause) {
  Bytes result{size};
  if (cause.bits != 0)
    std::fill_n(result.unset.begin(), size, UnsetByte{.bits = 0xff, .origin = cause.origin});
  return result;
}

Bytes inverted(Bytes bytes) {
  for (unsigned index = 0; index < bytes.size; ++index) bytes.values[index] ^= 0xff;
  return bytes;
}

void cancel_copies(Bytes& left, Bytes& right) {
  for (unsigned index = 0; index < left.size; ++index) {
    if (left.values[index] == right.values[index] && left.unset[index].bits == right.unset[index].bits &&
        left.unset[index].origin == right.unset[index].origin)
      left.unset[index] = right.unset[index] = {};
  }
}

UnsetConditions UnsetConditions::of_comparison(Bytes left, Bytes right) {
  cancel_copies(left, right);
  const std::uint64_t mask = left.mask() | right.mask();
  if (mask == 0) return {};
  unsigned bits = Overflow | Parity;
  if (((left.number() ^ right.number()) & ~mask) == 0) bits |= Equal;
  if ((subtract(left, right).mask() & sign_bit(left)) != 0) bits |= Sign;
  if (Interval(left).may_be_either_side_of(Interval(right))) bits |= Below;
  if (Interval(right).may_be_either_side_of(Interval(left))) bits |= BelowOrEqual;
  const Interval signed_left(left, sign_bit(left));
  const Interval signed_right(right, sign_bit(left));
  if (signed_left.may_be_either_side_of(signed_right)) bits |= Less;
  if (signed_right.may_be_either_side_of(signed_left)) bits |= LessOrEqual;
  return {static_cast<std::uint8_t>(bits), either_cause(left, right)};
}

UnsetConditions UnsetConditions::of_result(const Bytes& result, std::uint64_t value) {
  const std::uint64_t mask = result.mask();
  if (mask == 0) return {};
  const std::uint64_t set_ones = value & ~mask & (2 * sign_bit(result) - 1);
  unsigned bits = (mask & 0xff) != 0 ? Parity : 0;
  if (set_ones == 0) bits |= Equal | BelowOrEqual | LessOrEqual;
  if ((mask & sign_bit(result)) != 0) bits |= Sign | Less | LessOrEqual;
  return {static_cast<std::uint8_t>(bits), result.first_unset()};
}

}  // namespace shmcheck::sim::arch
