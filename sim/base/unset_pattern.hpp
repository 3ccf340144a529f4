// What memory holds until the program gives it a value. The compiler's side and the simulator both use this.
#pragma once

namespace shmcheck::sim {

/// No UTF-8 text has this byte, and a pointer made of it is not canonical. toolchain/library/unset.cc has it
/// too.
inline constexpr unsigned char unset_byte = 0xc1;

/// The program's constant that locals are filled from. A scalar variable is copied from its start, and all
/// else from `unset_aggregate_offset` on, at most `unset_aggregate_bytes` at a time.
inline constexpr const char* unset_pattern_symbol = "__shmcheck_unset_pattern";
inline constexpr unsigned unset_aggregate_offset = 16;
inline constexpr unsigned unset_aggregate_bytes = 64;

}  // namespace shmcheck::sim
