// What memory holds until the program gives it a value. The compiler's side and the simulator both use this.
#pragma once

#include <cstdint>

namespace shmcheck::sim {

/// No UTF-8 text has this byte, and a pointer made of it is not canonical. toolchain/library/unset.cc has it
/// too.
inline constexpr unsigned char unset_byte = 0xc1;

/// Whether a word is the pattern's byte, or has an aligned pair of them. Single ones are too common in real
/// data.
template <class Word>
constexpr bool looks_partly_unset(Word word) {
  if constexpr (sizeof word == 1) {
    return static_cast<unsigned char>(word) == unset_byte;
  } else if constexpr (sizeof word > sizeof(std::uint64_t)) {
    const auto high = static_cast<std::uint64_t>(word >> 64);
    return looks_partly_unset(static_cast<std::uint64_t>(word)) || (high != 0 && looks_partly_unset(high));
  } else {
    constexpr std::uint64_t ones = 0x0001'0001'0001'0001;
    const std::uint64_t others = static_cast<std::uint64_t>(word) ^ ones * 0x101 * unset_byte;
    // Only a pair that is zero borrows.
    return ((others - ones) & ~others & ones << 15) != 0;
  }
}

/// The program's constant that locals are filled from. A scalar variable is copied from its start, and all
/// else from `unset_aggregate_offset` on, at most `unset_aggregate_bytes` at a time.
inline constexpr const char* unset_pattern_symbol = "__shmcheck_unset_pattern";
inline constexpr unsigned unset_aggregate_offset = 16;
inline constexpr unsigned unset_aggregate_bytes = 64;

}  // namespace shmcheck::sim
