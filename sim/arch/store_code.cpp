#include "shmcheck/sim/arch/store_code.hpp"

#include <set>
#include <tuple>

#include "shmcheck/sim/arch/instruction.hpp"

namespace shmcheck::sim {

StoreCode read_store_code(std::uint64_t code, bool is_to_stack) {
  std::set<std::tuple<ZydisRegister, ZydisRegister, std::uint64_t>> read_operands;
  while (const auto instruction = arch::Instruction::decode(
             code, {reinterpret_cast<const std::uint8_t*>(code), ZYDIS_MAX_INSTRUCTION_LENGTH})) {
    code = instruction->end();
    if (instruction->info.mnemonic == ZYDIS_MNEMONIC_CALL) return {.next_call = code};
    if (instruction->info.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE) break;
    for (int index = 0; index < instruction->info.operand_count; ++index) {
      const ZydisDecodedOperand& operand = instruction->operands[index];
      if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.type != ZYDIS_MEMOP_TYPE_MEM) continue;
      if (!is_to_stack && (operand.mem.base == ZYDIS_REGISTER_RBP || operand.mem.base == ZYDIS_REGISTER_RSP))
        continue;
      const std::tuple place(operand.mem.base, operand.mem.index,
                             instruction->static_address(index).value_or(operand.mem.disp.value));
      if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0) read_operands.insert(place);
      if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0)
        return {.reads_first = read_operands.contains(place)};
    }
  }
  return {};
}

}  // namespace shmcheck::sim
