#include "shmcheck/sim/arch/address_uses.hpp"

#include <cstring>
#include <utility>

#include "shmcheck/sim/arch/single_step.hpp"
#include "shmcheck/sim/arch/unset_checks.hpp"

namespace shmcheck::sim::arch {
namespace {

constexpr unsigned address_bytes = sizeof(std::uint64_t);

/// Every block is aligned to this, so the bits below it are the same for all owners.
constexpr std::int64_t common_alignment = 16;

bool is_alignment_bits(std::uint64_t value) { return value < common_alignment; }
bool is_offset(std::uint64_t value) { return value + UINT32_MAX <= 2ULL * UINT32_MAX; }

bool is_in_image(std::uint64_t value, std::uint64_t rip) { return value >> 31 == rip >> 31; }

bool only_moves(const ZydisDecodedInstruction& info) {
  switch (info.mnemonic) {
    case ZYDIS_MNEMONIC_BSWAP:
    case ZYDIS_MNEMONIC_MOVBE: return false;
    case ZYDIS_MNEMONIC_LEAVE:
    case ZYDIS_MNEMONIC_PUNPCKLQDQ:
    case ZYDIS_MNEMONIC_PUNPCKHQDQ:
    case ZYDIS_MNEMONIC_VPUNPCKLQDQ:
    case ZYDIS_MNEMONIC_PINSRQ:
    case ZYDIS_MNEMONIC_VPINSRQ:
    case ZYDIS_MNEMONIC_PEXTRQ:
    case ZYDIS_MNEMONIC_VPEXTRQ:
    case ZYDIS_MNEMONIC_SHUFPD: return true;
    default: break;
  }
  const ZydisInstructionCategory category = info.meta.category;
  return category == ZYDIS_CATEGORY_DATAXFER || category == ZYDIS_CATEGORY_PUSH ||
         category == ZYDIS_CATEGORY_POP || category == ZYDIS_CATEGORY_CMOV ||
         category == ZYDIS_CATEGORY_STRINGOP;
}

bool takes_rax_unnamed(const ZydisDecodedInstruction& info) {
  constexpr std::array all{ZYDIS_MNEMONIC_MUL,  ZYDIS_MNEMONIC_IMUL, ZYDIS_MNEMONIC_DIV,
                           ZYDIS_MNEMONIC_IDIV, ZYDIS_MNEMONIC_CDQE, ZYDIS_MNEMONIC_CWDE};
  return info.operand_count_visible <= 1 && std::ranges::count(all, info.mnemonic) != 0;
}

/// Such as `xor %eax, %eax`, which does not depend on what the register held.
bool clears_register(const Instruction& instruction) {
  const ZydisMnemonic mnemonic = instruction.info.mnemonic;
  const int last = instruction.info.operand_count_visible - 1;
  return (instruction.info.meta.category == ZYDIS_CATEGORY_LOGICAL_FP || mnemonic == ZYDIS_MNEMONIC_XOR ||
          mnemonic == ZYDIS_MNEMONIC_PXOR || mnemonic == ZYDIS_MNEMONIC_VPXOR ||
          mnemonic == ZYDIS_MNEMONIC_SBB) &&
         instruction.operands[last].type == ZYDIS_OPERAND_TYPE_REGISTER &&
         instruction.has_register(last - 1, instruction.operands[last].reg.value);
}

std::span<const std::uint8_t> code_at(std::uint64_t address) {
  return {reinterpret_cast<const std::uint8_t*>(address), ZYDIS_MAX_INSTRUCTION_LENGTH};
}

/// Without optimisation Clang tests for equality by a subtraction, whose result it then overwrites.
bool tests_for_equality(const Instruction& subtraction, std::uint64_t address) {
  address += subtraction.info.length;
  const std::optional<Instruction> next = Instruction::decode(address, code_at(address));
  return next && next->info.mnemonic == ZYDIS_MNEMONIC_SETZ &&
         next->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
         subtraction.operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
         register_number(next->operands[0].reg.value) == register_number(subtraction.operands[0].reg.value);
}

/// Whether the instruction at `address` looks at half a value only for the check that the toolchain adds.
bool prepares_unset_check(const Instruction& instruction, std::uint64_t address) {
  address += instruction.info.length;
  if (is_unset_check(code_at(address))) return true;
  if (instruction.info.mnemonic != ZYDIS_MNEMONIC_SHR || !instruction.has_constant(1, 32)) return false;
  // The compiler may move a few others in between.
  constexpr int most_steps = 8;
  for (int step = 0; step < most_steps; ++step) {
    const std::optional<Instruction> next = Instruction::decode(address, code_at(address));
    if (!next || next->info.meta.category == ZYDIS_CATEGORY_CALL) break;
    address = next->end();
    if (is_unset_check(code_at(address)) &&
        register_number(next->operands[0].reg.value) == register_number(instruction.operands[0].reg.value))
      return true;
  }
  return false;
}

}  // namespace

struct AddressUses::Inputs {
  void add(std::uint64_t value, std::uint32_t owner) {
    if (count < values.size()) std::tie(values[count], owners[count]) = std::pair(value, owner);
    ++count;
    has_address |= owner != no_owner;
  }

  /// Of the first two.
  std::array<std::uint64_t, 2> values{};
  std::array<std::uint32_t, 2> owners{no_owner, no_owner};
  unsigned count = 0;
  bool has_address = false;
  bool has_part_of_address = false;
};

void AddressUses::add_register(const Runnable& runnable, int index, const Cpu& cpu, Inputs& inputs) const {
  const ZydisDecodedOperand& operand = runnable.instruction->operands[index];
  const int number = register_number(operand.reg.value);
  if (number == no_register) return;
  std::array<std::uint64_t, vector_bytes / address_bytes> words{};
  number < gpr_count ? void(words[0] = cpu.gprs[number])
                     : void(std::memcpy(words.data(), cpu.vectors[number - gpr_count].data(), vector_bytes));
  if (operand.size < 64)
    inputs.has_part_of_address |= (register_remnants_ >> number & 1U) == 0 && is_owned(words[0]);
  for (const std::uint64_t word : std::span(words).first(operand.size / 64))
    inputs.add(word, owner_of_(word));
}

void AddressUses::add_memory(std::uint64_t address, std::uint64_t size, Inputs& inputs) const {
  for (std::uint64_t word = address / address_bytes * address_bytes; word < address + size;
       word += address_bytes) {
    const std::uint64_t value = *reinterpret_cast<const std::uint64_t*>(word);
    if (word >= address && word + address_bytes <= address + size) {
      inputs.add(value, owner_of_(value));
    } else {
      inputs.has_part_of_address |= is_owned(value) && !remnants_.contains(word);
    }
  }
}

bool AddressUses::has_address_in(std::uint64_t address, std::uint64_t size) const {
  Inputs inputs;
  if (size != 0) add_memory(address, size, inputs);
  return inputs.has_address || inputs.has_part_of_address;
}

void AddressUses::note_store(std::uint64_t address, unsigned size) {
  for (std::uint64_t word = address / address_bytes * address_bytes; word < address + size;
       word += address_bytes) {
    if (word >= address && word + address_bytes <= address + size) {
      if (!remnants_.empty()) remnants_.erase(word);
    } else if (is_owned(*reinterpret_cast<const std::uint64_t*>(word))) {
      remnants_.insert(word);
    }
  }
}

bool AddressUses::tells_owners_apart(const Runnable& runnable, const Cpu& cpu) {
  // A call may be one of a model, whose result is a whole register.
  if (runnable.kind == Runnable::Kind::Call) register_remnants_ &= ~(1U << Rax);
  if (runnable.kind != Runnable::Kind::Plain && runnable.kind != Runnable::Kind::Branch) return false;
  const bool tells = looks_into_address(runnable, cpu);
  const Instruction& instruction = *runnable.instruction;
  for (const ZydisDecodedOperand& operand :
       std::span(instruction.operands).first(instruction.info.operand_count)) {
    if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER ||
        (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0)
      continue;
    const int number = register_number(operand.reg.value);
    if (number == no_register) continue;
    register_remnants_ &= ~(1U << number);
    // Such a write keeps the rest of its register.
    if (operand.size <= 16 || (number >= gpr_count && operand.size < 64)) register_remnants_ |= 1U << number;
  }
  return tells;
}

bool AddressUses::looks_into_address(const Runnable& runnable, const Cpu& cpu) {
  const Instruction& instruction = *runnable.instruction;
  // The hook of the compiled C++ library puts the flags aside.
  if (instruction.info.mnemonic == ZYDIS_MNEMONIC_LAHF)
    had_order_in_flags_ = std::exchange(has_order_in_flags_, false);
  if (instruction.info.mnemonic == ZYDIS_MNEMONIC_SAHF)
    return has_order_in_flags_ = had_order_in_flags_, false;
  if (has_order_in_flags_ && runnable.reads_flags && instruction.info.cpu_flags->tested != ZYDIS_CPUFLAG_ZF)
    return true;
  if (runnable.writes_flags) has_order_in_flags_ = false;
  if (runnable.kind == Runnable::Kind::Branch || clears_register(instruction)) return false;

  if (instruction.info.mnemonic == ZYDIS_MNEMONIC_LEA) {
    const MemoryOperand sum(instruction, instruction.operands[1]);
    const std::uint64_t base = sum.base == no_register ? 0 : cpu.gprs[sum.base];
    const std::uint64_t index = sum.index == no_register ? 0 : cpu.gprs[sum.index];
    if (!is_owned(base) && !is_owned(index)) return false;
    return instruction.operands[0].size != 64 || !is_offset(is_owned(base) ? index * sum.scale : base) ||
           (is_owned(index) && sum.scale != 1);
  }

  Inputs inputs;
  for (int index = 0; index < instruction.info.operand_count_visible; ++index) {
    const ZydisDecodedOperand& operand = instruction.operands[index];
    if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) inputs.add(operand.imm.value.u, no_owner);
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
        (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0)
      add_register(runnable, index, cpu, inputs);
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && runnable.memory[0].is_read)
      add_memory(runnable.memory[0].address(cpu), runnable.memory[0].size, inputs);
  }
  if (takes_rax_unnamed(instruction.info)) inputs.has_part_of_address |= is_owned(cpu.gprs[Rax]);
  for (const MemoryOperand& operand : std::span(runnable.memory).first(runnable.memory_count)) {
    if (!operand.is_written) continue;
    // In memory, addresses are known only as aligned words.
    if (inputs.has_address && operand.address(cpu) % address_bytes != 0) return true;
    note_store(operand.address(cpu), operand.size);
  }
  return (inputs.has_address || inputs.has_part_of_address) && reveals(runnable, inputs, cpu.rip) &&
         !prepares_unset_check(instruction, cpu.rip);
}

bool AddressUses::reveals(const Runnable& runnable, const Inputs& inputs, std::uint64_t rip) {
  const Instruction& instruction = *runnable.instruction;
  const ZydisMnemonic mnemonic = instruction.info.mnemonic;
  if (inputs.has_part_of_address) {
    const ZydisDecodedOperand& mask = instruction.operands[1];
    return (mnemonic != ZYDIS_MNEMONIC_TEST && mnemonic != ZYDIS_MNEMONIC_AND) ||
           mask.type != ZYDIS_OPERAND_TYPE_IMMEDIATE || !is_alignment_bits(mask.imm.value.u);
  }
  if (only_moves(instruction.info) || instruction.has_register(0, ZYDIS_REGISTER_RSP)) return false;
  const bool has_one_owner = inputs.owners[0] == inputs.owners[1];
  const std::uint64_t other = inputs.values[inputs.owners[0] == no_owner ? 0 : 1];
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC: return false;
    case ZYDIS_MNEMONIC_ADD: return !is_offset(other);
    case ZYDIS_MNEMONIC_SUB:
      has_order_in_flags_ = !has_one_owner && (inputs.owners[0] == no_owner || !is_offset(other));
      return has_order_in_flags_ && !tests_for_equality(instruction, rip);
    case ZYDIS_MNEMONIC_CMP:
      // The program's image lies below all that its threads own.
      has_order_in_flags_ = !has_one_owner && !is_offset(other) && !is_in_image(other, rip);
      return false;
    case ZYDIS_MNEMONIC_TEST: return inputs.values[0] != inputs.values[1] && !is_alignment_bits(other);
    case ZYDIS_MNEMONIC_AND: return !is_alignment_bits(other) && !is_alignment_bits(~other);
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_XOR: return !is_alignment_bits(other);
    default: return true;
  }
}

}  // namespace shmcheck::sim::arch
