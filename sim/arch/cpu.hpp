// The registers of a thread that is run one instruction at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "shmcheck/sim/arch/places.hpp"

namespace shmcheck::sim::arch {

inline constexpr int vector_count = 16;
inline constexpr unsigned vector_bytes = 32;

/// gate.S has the offsets of these members. The x87 stack stays in the processor.
struct Cpu {
  std::array<std::uint64_t, gpr_count> gprs{};
  std::array<std::array<std::uint8_t, vector_bytes>, vector_count> vectors{};
  std::uint64_t flags = 0;
  std::uint64_t rip = 0;
  /// The simulator's stack pointer, while an instruction uses the program's.
  std::uint64_t host_rsp = 0;
};
static_assert(offsetof(Cpu, vectors) == 128);

/// Whether SSE still rounds, flushes and traps as it does when a process starts.
inline bool has_default_float_modes() {
  constexpr unsigned status_bits = 0x3f;
  constexpr unsigned all_traps_masked = 0x1f80;
  return (__builtin_ia32_stmxcsr() & ~status_bits) == all_traps_masked;
}

}  // namespace shmcheck::sim::arch
