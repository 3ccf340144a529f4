#include "shmcheck/sim/arch/trends.hpp"

#include <algorithm>
#include <cstring>

#include "shmcheck/sim/arch/single_step.hpp"
#include "shmcheck/sim/base/hash.hpp"

namespace shmcheck::sim::arch {
namespace {

std::uint64_t operand_value(const Runnable& runnable, const Cpu& cpu, int index) {
  const ZydisDecodedOperand& operand = runnable.instruction->operands[index];
  if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) return operand.imm.value.u;
  std::uint64_t value = 0;
  if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
    if (ZydisRegisterGetClass(operand.reg.value) != ZYDIS_REGCLASS_XMM)
      return cpu.gprs[register_number(operand.reg.value)];
    std::memcpy(&value, cpu.vectors[ZydisRegisterGetId(operand.reg.value)].data(), sizeof value);
    return value;
  }
  std::memcpy(&value, reinterpret_cast<const void*>(runnable.memory[0].address(cpu)),
              runnable.memory[0].size);
  return value;
}

/// For an instruction that counts or compares: how far from 0 the result is by which it sets the flags.
std::optional<std::uint64_t> distance_from_zero(const Runnable& runnable, const Cpu& cpu) {
  const auto operand = [&](int index) { return operand_value(runnable, cpu, index); };
  std::uint64_t result = 0;
  switch (runnable.instruction->info.mnemonic) {
    // The bits of floating-point numbers of one sign are in the order of their values.
    case ZYDIS_MNEMONIC_COMISD:
    case ZYDIS_MNEMONIC_COMISS:
    case ZYDIS_MNEMONIC_UCOMISD:
    case ZYDIS_MNEMONIC_UCOMISS:
    case ZYDIS_MNEMONIC_VCOMISD:
    case ZYDIS_MNEMONIC_VCOMISS:
    case ZYDIS_MNEMONIC_VUCOMISD:
    case ZYDIS_MNEMONIC_VUCOMISS:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_SUB: result = operand(0) - operand(1); break;
    case ZYDIS_MNEMONIC_ADD: result = operand(0) + operand(1); break;
    case ZYDIS_MNEMONIC_DEC: result = operand(0) - 1; break;
    case ZYDIS_MNEMONIC_INC: result = operand(0) + 1; break;
    case ZYDIS_MNEMONIC_TEST: result = operand(0) & operand(1); break;
    default: return std::nullopt;
  }
  const unsigned unused_bits = 64 - runnable.instruction->operands[0].size;
  return std::min(result << unused_bits, -result << unused_bits) >> unused_bits;
}

}  // namespace

void Trends::clear() {
  distance_.reset();
  trends_.clear();
}

void Trends::note(const Runnable& runnable, const Cpu& cpu, std::uint32_t thread) {
  const bool is_plain = runnable.kind == Runnable::Kind::Plain;
  if (distance_ && (runnable.kind == Runnable::Kind::Branch || (is_plain && runnable.reads_flags))) {
    Trend& trend =
        trends_.try_emplace(sim::combine(sim::combine(cpu.rip, cpu.gprs[Rsp]), thread), Trend{*distance_})
            .first->second;
    if (*distance_ < trend.distance) trend = {*distance_, trend.distance - *distance_, trend.rises};
    if (*distance_ > trend.distance) trend = {*distance_, 0, trend.rises + 1};
  }
  if (runnable.kind == Runnable::Kind::Call) distance_.reset();
  if (is_plain && runnable.writes_flags) distance_ = distance_from_zero(runnable, cpu);
}

bool Trends::some_comparison_closes_in() const {
  // No machine makes so many turns, so such a comparison only guards against an overflow.
  constexpr std::uint64_t most_turns = std::uint64_t{1} << 40;
  return std::ranges::any_of(trends_, [](const auto& entry) {
    const Trend& trend = entry.second;
    return trend.rises <= 1 && trend.step != 0 && trend.distance != 0 &&
           trend.distance / trend.step < most_turns;
  });
}

}  // namespace shmcheck::sim::arch
