#include "shmcheck/sim/arch/signal_context.hpp"

#include <csignal>
#include <cstring>

namespace shmcheck::sim::arch {
namespace {

constexpr std::array<int, gpr_count> saved_gprs{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                                REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                REG_R12, REG_R13, REG_R14, REG_R15};
constexpr unsigned half_bytes = vector_bytes / 2;

/// What `fpregs` points to: the standard form of `xsave`, with Linux's mark (asm/sigcontext.h).
struct SavedVectors {
  using Halves = std::array<std::array<std::uint8_t, half_bytes>, vector_count>;
  static constexpr std::uint64_t lower = 2;
  static constexpr std::uint64_t upper = 4;

  std::array<std::uint8_t, 160> x87;
  Halves lower_halves;
  std::array<std::uint8_t, 48> unused;
  std::uint32_t mark;
  std::uint32_t size;
  std::uint64_t parts_with_room;
  std::array<std::uint8_t, 32> reserved;
  /// The other parts are zero, whatever their bytes hold.
  std::uint64_t parts_in_use;
  std::array<std::uint8_t, 56> rest_of_header;
  Halves upper_halves;

  bool has_upper_halves() const { return mark == FP_XSTATE_MAGIC1 && (parts_with_room & upper) != 0; }
};
static_assert(offsetof(SavedVectors, mark) == 464 && offsetof(SavedVectors, upper_halves) == 576);

}  // namespace

void load_from(const ucontext_t& context, Cpu& cpu) {
  const greg_t* saved = context.uc_mcontext.gregs;
  for (int number = 0; number < gpr_count; ++number) cpu.gprs[number] = saved[saved_gprs[number]];
  cpu.flags = saved[REG_EFL];
  cpu.rip = saved[REG_RIP];
  const auto& vectors = *reinterpret_cast<const SavedVectors*>(context.uc_mcontext.fpregs);
  const std::uint64_t in_use = vectors.has_upper_halves() ? vectors.parts_in_use : SavedVectors::lower;
  cpu.vectors = {};
  for (int number = 0; number < vector_count; ++number) {
    std::uint8_t* vector = cpu.vectors[number].data();
    if ((in_use & SavedVectors::lower) != 0) std::memcpy(vector, &vectors.lower_halves[number], half_bytes);
    if ((in_use & SavedVectors::upper) != 0)
      std::memcpy(vector + half_bytes, &vectors.upper_halves[number], half_bytes);
  }
}

void store_in(ucontext_t& context, const Cpu& cpu) {
  constexpr std::uint64_t status_flags = 0x8d5;
  greg_t* saved = context.uc_mcontext.gregs;
  for (int number = 0; number < gpr_count; ++number)
    saved[saved_gprs[number]] = static_cast<greg_t>(cpu.gprs[number]);
  saved[REG_EFL] = static_cast<greg_t>((saved[REG_EFL] & ~status_flags) | (cpu.flags & status_flags));
  saved[REG_RIP] = static_cast<greg_t>(cpu.rip);
  auto& vectors = *reinterpret_cast<SavedVectors*>(context.uc_mcontext.fpregs);
  for (int number = 0; number < vector_count; ++number) {
    const std::uint8_t* vector = cpu.vectors[number].data();
    std::memcpy(&vectors.lower_halves[number], vector, half_bytes);
    if (vectors.has_upper_halves())
      std::memcpy(&vectors.upper_halves[number], vector + half_bytes, half_bytes);
  }
  if (vectors.has_upper_halves()) vectors.parts_in_use |= SavedVectors::lower | SavedVectors::upper;
}

}  // namespace shmcheck::sim::arch
