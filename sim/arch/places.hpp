// Names for the bytes that the liveness analysis follows through a function.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace shmcheck::sim::arch {

/// General-purpose registers, numbered as in their encoding.
enum Gpr : std::uint8_t { Rax, Rcx, Rdx, Rbx, Rsp, Rbp, Rsi, Rdi, R8, R9, R10, R11, R12, R13, R14, R15 };
inline constexpr int gpr_count = 16;
inline constexpr std::array argument_registers{Rdi, Rsi, Rdx, Rcx, R8, R9};
inline constexpr std::array caller_saved_registers{Rax, Rcx, Rdx, Rsi, Rdi, R8, R9, R10, R11};
inline constexpr std::array callee_saved_registers{Rbx, Rbp, R12, R13, R14, R15};

/// One byte: of a register, or of the stack as an offset from the value of rsp before the function was
/// called. So the return address is at -8, locals are below it, and stack arguments start at 0.
using Place = std::int64_t;
inline constexpr Place return_address_place = -8;
inline constexpr Place lowest_place = -(Place{1} << 40);
inline constexpr Place first_register_place = Place{1} << 40;

struct Places {
  Place begin = 0;
  Place end = 0;

  [[nodiscard]] constexpr bool empty() const { return begin >= end; }
  [[nodiscard]] constexpr bool contains(Place place) const { return begin <= place && place < end; }
  [[nodiscard]] constexpr bool overlaps(Places other) const {
    return std::max(begin, other.begin) < std::min(end, other.end);
  }
  bool operator==(const Places&) const = default;
};

constexpr Places places_of(Gpr reg) {
  return {first_register_place + 8 * reg, first_register_place + 8 * reg + 8};
}

/// The register that holds a place from `places_of`.
constexpr Gpr register_at(Place place) { return static_cast<Gpr>((place - first_register_place) / 8); }

inline constexpr Places register_places{first_register_place, places_of(R15).end};
/// All status flags count as one byte.
inline constexpr Places flag_places{register_places.end, register_places.end + 1};

inline bool any_contains(const std::vector<Places>& ranges, Place place) {
  return std::ranges::any_of(ranges, [place](Places range) { return range.contains(place); });
}

inline bool is_callee_saved(Gpr reg) { return std::ranges::count(callee_saved_registers, reg) != 0; }

}  // namespace shmcheck::sim::arch
