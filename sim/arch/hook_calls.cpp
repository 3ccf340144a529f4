// toolchain/library/library_hook.cc describes the stack that these calls build.
#include "shmcheck/sim/arch/hook_calls.hpp"

#include <algorithm>
#include <array>
#include <cstddef>

#include "shmcheck/sim/arch/hooked_copy.hpp"

namespace shmcheck::sim::arch {
namespace {

/// From the lowest: the address to work on and the hook's result, the x87 state, and the red zone.
constexpr int x87_state_offset = 16;
constexpr int red_zone_bytes = 128;
constexpr int reserved_stack_bytes = x87_state_offset + 112 + red_zone_bytes;
constexpr std::array hook_arguments{ZYDIS_REGISTER_RDI, ZYDIS_REGISTER_RSI, ZYDIS_REGISTER_RDX};

bool has_operand_in(const Instruction& instruction, ZydisRegister reg) {
  return std::any_of(
      instruction.operands.begin(), instruction.operands.begin() + instruction.info.operand_count,
      [&](const ZydisDecodedOperand& operand) {
        return operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
               ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value) == reg;
      });
}

/// Whether the code surely sets the flags before it next uses one.
bool are_flags_dead(std::span<const Instruction> code) {
  constexpr std::array setters{ZYDIS_MNEMONIC_CMP, ZYDIS_MNEMONIC_TEST, ZYDIS_MNEMONIC_ADD,
                               ZYDIS_MNEMONIC_SUB, ZYDIS_MNEMONIC_AND,  ZYDIS_MNEMONIC_OR,
                               ZYDIS_MNEMONIC_XOR, ZYDIS_MNEMONIC_CALL, ZYDIS_MNEMONIC_RET};
  for (const Instruction& instruction : code) {
    if (std::ranges::count(setters, instruction.info.mnemonic) != 0) return true;
    if (instruction.info.cpu_flags->tested != 0 ||
        instruction.info.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
      break;
  }
  return false;
}

}  // namespace

HookCalls::HookCalls(CodeWriter& code, std::uint64_t stub, std::vector<std::string>& hooks)
    : code_(code), table_(code.here()), stub_(stub), hooks_(hooks) {
  code_.bytes(std::array<std::uint8_t, sizeof(HookTable)>{});
}

void HookCalls::begin_function(std::span<const Instruction> function) {
  saves_x87_ = std::ranges::any_of(
      function, [](const Instruction& each) { return each.info.meta.isa_ext == ZYDIS_ISA_EXT_X87; });
}

void HookCalls::announce(std::span<const Instruction> rest, const LibraryAccess& access) {
  using enum LibraryAccess::Kind;
  const Instruction& instruction = rest.front();
  if (access.kind == Fill || access.kind == Copy) {
    announce_string(instruction, ZYDIS_REGISTER_RDI, "__tsan_write_range");
    if (access.kind == Copy) announce_string(instruction, ZYDIS_REGISTER_RSI, "__tsan_read_range");
    return;
  }
  const ZydisDecodedOperand& operand = instruction.operands[access.operand];
  const bool reads_first = access.kind == Write && (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
  const std::uint64_t jump_end = are_flags_dead(rest) ? jump_if_unchecked(operand.mem) : 0;
  begin();
  code_.load_address(ZYDIS_REGISTER_RDI, operand.mem);
  code_.set(ZYDIS_REGISTER_RSI, operand.size / 8U);
  code_.set(ZYDIS_REGISTER_RDX, reads_first ? 1 : 0);
  // All hooks return to the stub, so only the gate's count of calls tells them apart. Those for one size skip
  // it.
  call(instruction, access.kind == Write ? "__tsan_write_range" : "__tsan_read_range");
  end();
  if (jump_end != 0) code_.set_word(jump_end - sizeof(std::uint32_t), code_.here() - jump_end);
}

/// A quicker form of the stub's own first test, which changes the flags. Returns the end of a jump that is
/// still to be aimed.
std::uint64_t HookCalls::jump_if_unchecked(const ZydisDecodedOperandMem& memory) {
  code_.move_stack(-red_zone_bytes);
  code_.push(ZYDIS_REGISTER_RDI);
  code_.load_address(ZYDIS_REGISTER_RDI, memory);
  // Comparisons with the image's own addresses, which tell no threads apart.
  code_.relative({0x48, 0x3b, 0x3d}, table_ + offsetof(HookTable, unchecked.end));    // cmp rdi with
  code_.bytes({0x73, 7});                                                             // jae over the next
  code_.relative({0x48, 0x39, 0x3d}, table_ + offsetof(HookTable, unchecked.begin));  // cmp with rdi
  code_.pop(ZYDIS_REGISTER_RDI);
  code_.wipe(CodeWriter::at(ZYDIS_REGISTER_RSP, -8));
  code_.move_stack(red_zone_bytes);
  code_.relative({0x0f, 0x82}, code_.here());  // jb
  return code_.here();
}

void HookCalls::announce_string(const Instruction& instruction, ZydisRegister start,
                                const std::string& hook) {
  const auto element_bytes = static_cast<std::uint8_t>(instruction.operands[0].size / 8);
  begin();
  code_.load_address(ZYDIS_REGISTER_RDI, CodeWriter::at(start));
  if ((instruction.info.attributes & ZYDIS_ATTRIB_HAS_REP) != 0) {
    code_.load_address(ZYDIS_REGISTER_RSI, {.index = ZYDIS_REGISTER_RCX, .scale = element_bytes});
  } else {
    code_.set(ZYDIS_REGISTER_RSI, element_bytes);
  }
  code_.set(ZYDIS_REGISTER_RDX, 0);
  call(instruction, hook);
  end();
}

// The hook makes the access. The instruction then runs on the value that the hook found, for the sake of its
// registers and flags; or on the word itself, if the stub called no hook.
bool HookCalls::replace_atomic(const Instruction& instruction, const LibraryAccess& access) {
  const ZydisDecodedOperand& word = instruction.operands[access.operand];
  const ZydisDecodedOperand& value = instruction.operands[1 - access.operand];
  begin();
  if (access.operation == "load") {
    code_.push(__ATOMIC_ACQUIRE);
  } else if (instruction.info.operand_count_visible == 1) {
    code_.push(1);
  } else if (value.type == ZYDIS_OPERAND_TYPE_REGISTER) {
    code_.push(value.reg.value);
  } else {
    code_.push(value.imm.value.u);
  }
  if (const auto variable = instruction.static_address(access.operand)) {
    code_.relative({0x48, 0x8d, 0x3d}, *variable);  // lea to rdi
  } else {
    code_.load_address(ZYDIS_REGISTER_RDI, word.mem);
  }
  if (instruction.info.mnemonic == ZYDIS_MNEMONIC_CMPXCHG) {
    code_.load_address(ZYDIS_REGISTER_RSI, CodeWriter::at(ZYDIS_REGISTER_RAX));
    code_.pop(ZYDIS_REGISTER_RDX);
  } else {
    code_.pop(ZYDIS_REGISTER_RSI);
    code_.set(ZYDIS_REGISTER_RDX, __ATOMIC_ACQ_REL);
  }
  call(instruction, "__tsan_atomic" + std::to_string(word.size) + "_" + std::string(access.operation));

  const ZydisRegister spare = *std::ranges::find_if(
      hook_arguments, [&](ZydisRegister reg) { return !has_operand_in(instruction, reg); });
  ZydisEncoderRequest request{};
  ZydisEncoderDecodedInstructionToEncoderRequest(&instruction.info, instruction.operands.data(),
                                                 instruction.info.operand_count_visible, &request);
  request.operands[access.operand].mem = {.base = spare, .size = request.operands[access.operand].mem.size};
  std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> encoded{};
  ZyanUSize length = encoded.size();
  if (!ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, encoded.data(), &length))) return false;
  code_.push(spare);
  code_.load(spare, CodeWriter::at(ZYDIS_REGISTER_RSP, sizeof(std::uint64_t)));
  code_.bytes(std::span(encoded).first(length));
  code_.pop(spare);
  code_.wipe(CodeWriter::at(ZYDIS_REGISTER_RSP, -8));
  end();
  return true;
}

void HookCalls::begin() {
  code_.move_stack(-reserved_stack_bytes);
  // Other threads may run during the hook, and expect the x87 stack to be empty.
  if (saves_x87_) code_.bytes({0xdd, 0x74, 0x24, x87_state_offset});  // fnsave
  for (const ZydisRegister reg : hook_arguments) code_.push(reg);
}

void HookCalls::call(const Instruction& instruction, const std::string& hook) {
  const std::size_t slot = std::ranges::find(hooks_, hook) - hooks_.begin();
  if (slot == hooks_.size()) hooks_.push_back(hook);
  code_.relative({0xff, 0x35}, table_ + offsetof(HookTable, hooks) + slot * sizeof(std::uint64_t));  // push
  code_.push(instruction.address + 1);
  code_.relative({0xe8}, stub_);  // call
}

void HookCalls::end() {
  if (saves_x87_) code_.bytes({0xdd, 0x64, 0x24, x87_state_offset});  // frstor
  code_.wipe(CodeWriter::at(ZYDIS_REGISTER_RSP, sizeof(std::uint64_t)));
  code_.move_stack(reserved_stack_bytes);
}

}  // namespace shmcheck::sim::arch
