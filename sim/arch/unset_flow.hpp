// How one instruction passes unset bits from its inputs to its outputs.
#pragma once

#include <array>
#include <cstdint>

#include "shmcheck/sim/arch/cpu.hpp"
#include "shmcheck/sim/arch/unset_bits.hpp"

namespace shmcheck::sim::arch {

struct Runnable;

/// A thread's registers with what is unset in them. Registers are known by their `register_number`.
struct ShadowedCpu : Cpu {
  [[nodiscard]] Bytes get(int number, unsigned size, unsigned offset = 0) const;
  /// Takes only what is unset from `bytes`.
  void put(int number, const Bytes& bytes, unsigned offset = 0);

  /// A bit for each register that has unset bits. The entries of `unset` for the others mean nothing.
  std::uint32_t unset_registers = 0;
  UnsetConditions conditions;
  std::array<std::array<UnsetByte, vector_bytes>, gpr_count + vector_count> unset;
};

/// Runs a `Plain` instruction whose addresses are set. It leaves `rip` as it is.
void run_with_unset_bits(const Runnable& runnable, ShadowedCpu& cpu, UnsetMemory& memory);

/// The bytes in memory, with what is unset in them.
Bytes bytes_at(UnsetMemory& memory, std::uint64_t address, unsigned size);

}  // namespace shmcheck::sim::arch
