// One decoded x86-64 instruction.
#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace shmcheck::sim::arch {

inline const ZydisDecoder& x86_decoder() {
  static const ZydisDecoder decoder = [] {
    ZydisDecoder made;
    ZydisDecoderInit(&made, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return made;
  }();
  return decoder;
}

struct Instruction {
  std::uint64_t address = 0;
  ZydisDecodedInstruction info;
  /// The destination comes first, and implicit operands last.
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;

  /// Nothing if `bytes`, which lie at `at`, start with no valid instruction.
  static std::optional<Instruction> decode(std::uint64_t at, std::span<const std::uint8_t> bytes) {
    Instruction result{at};
    const ZyanStatus status = ZydisDecoderDecodeFull(&x86_decoder(), bytes.data(), bytes.size(), &result.info,
                                                     result.operands.data());
    return ZYAN_SUCCESS(status) ? std::optional(result) : std::nullopt;
  }

  [[nodiscard]] std::uint64_t end() const { return address + info.length; }

  [[nodiscard]] bool has_register(int index, ZydisRegister reg) const {
    return operands[index].type == ZYDIS_OPERAND_TYPE_REGISTER && operands[index].reg.value == reg;
  }

  [[nodiscard]] bool has_constant(int index, std::uint64_t value) const {
    return operands[index].type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operands[index].imm.value.u == value;
  }

  /// Where a direct call or jump goes.
  [[nodiscard]] std::optional<std::uint64_t> target() const {
    if (operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE) return std::nullopt;
    return end() + operands[0].imm.value.u;
  }

  /// The address of an operand that is relative to rip.
  [[nodiscard]] std::optional<std::uint64_t> static_address(int index) const {
    const ZydisDecodedOperand& operand = operands[index];
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.base != ZYDIS_REGISTER_RIP)
      return std::nullopt;
    return end() + operand.mem.disp.value;
  }
};

}  // namespace shmcheck::sim::arch
