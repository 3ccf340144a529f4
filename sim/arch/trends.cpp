#include "shmcheck/sim/arch/trends.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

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

/// For an instruction that drops some bits of a number, such as a counter: how far that is from the first
/// value for which the result changes or wraps around. Nothing if it is past that.
std::optional<std::uint64_t> distance_from_carry(const Runnable& runnable, const Cpu& cpu) {
  const Instruction& instruction = *runnable.instruction;
  const auto operand = [&](int index) {
    return operand_value(runnable, cpu, index) & UINT64_MAX >> (64 - instruction.operands[0].size);
  };
  std::uint64_t value = 0;
  std::uint64_t carry = 0;
  switch (instruction.info.mnemonic) {
    case ZYDIS_MNEMONIC_SHR:
    case ZYDIS_MNEMONIC_SAR:
    case ZYDIS_MNEMONIC_BT:
      value = operand(0);
      carry = std::uint64_t{1} << operand(1) % 64;
      // A signed division takes the sign like that.
      if (operand(1) + 1 == instruction.operands[0].size) return std::nullopt;
      break;
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_TEST: {
      // The mask is the greater, since the number has not passed it.
      const std::uint64_t mask = std::max(operand(0), operand(1));
      value = std::min(operand(0), operand(1));
      carry = mask % 2 == 0 ? mask & -mask : mask + 1;
      if (value == mask || (mask % 2 != 0 && !std::has_single_bit(carry))) return std::nullopt;
      break;
    }
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
      value = cpu.gprs[Rax];
      carry = operand(0);
      break;
    default: break;
  }
  return value < carry ? std::optional(carry - value) : std::nullopt;
}

}  // namespace

void Trends::clear() {
  instructions_ = 0;
  distance_.reset();
  carry_.reset();
  trends_.clear();
}

void Trends::note(const Runnable& runnable, const Cpu& cpu, std::uint32_t thread) {
  ++instructions_;
  const bool is_plain = runnable.kind == Runnable::Kind::Plain;
  const auto note_distance = [&](std::uint64_t distance, std::uint64_t place) -> Trend& {
    Trend& trend =
        trends_.try_emplace(sim::combine(sim::combine(place, cpu.gprs[Rsp]), thread), Trend{distance})
            .first->second;
    if (distance < trend.distance) {
      trend.step = trend.distance - distance;
      ++trend.falls;
    } else if (distance > trend.distance) {
      trend.step = 0;
      trend.repeats |= distance == trend.anchor;
      if (std::has_single_bit(++trend.rises)) trend.anchor = distance;
    }
    trend.distance = distance;
    return trend;
  };
  const bool is_branch = runnable.kind == Runnable::Kind::Branch;
  if (distance_ && is_plain && runnable.reads_flags) note_distance(*distance_, cpu.rip);
  if (distance_ && is_branch)
    note_distance(*distance_, cpu.rip).ways |= condition_holds(runnable.condition, cpu) ? 1U : 2U;
  // Enough for a remainder to be made of a quotient, and compared.
  constexpr std::uint32_t most_instructions_to_branch = 8;
  if (carry_ && is_branch) note_distance(*carry_, cpu.rip + 1);
  if (!is_plain || ++carry_age_ > most_instructions_to_branch) carry_.reset();
  if (const auto carry = is_plain ? distance_from_carry(runnable, cpu) : std::nullopt)
    std::tie(carry_, carry_age_) = std::pair(carry, 0);
  if (runnable.kind == Runnable::Kind::Call) distance_.reset();
  if (is_plain && runnable.writes_flags) distance_ = distance_from_zero(runnable, cpu);
}

std::uint64_t Trends::most_turns_left() const {
  // No machine makes so many turns, so such a comparison only guards against an overflow.
  constexpr std::uint64_t too_many = std::uint64_t{1} << 40;
  std::uint64_t most = 0;
  for (const auto& [place, trend] : trends_) {
    if (trend.rises > 1 || trend.step == 0 || trend.distance == 0) continue;
    const std::uint64_t turns = trend.distance / trend.step;
    if (turns < too_many) most = std::max(most, turns + 1);
  }
  return most;
}

bool Trends::some_branch_is_erratic() const {
  return std::ranges::any_of(trends_, [](const auto& entry) {
    const Trend& trend = entry.second;
    return std::has_single_bit(trend.ways) && trend.rises > 1 && trend.falls > 1 && !trend.repeats;
  });
}

}  // namespace shmcheck::sim::arch
