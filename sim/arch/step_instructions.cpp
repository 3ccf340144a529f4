// StepBuilder's instructions. Moves and integer arithmetic propagate values; the rest use what they read.
#include "shmcheck/sim/arch/step_builder.hpp"

namespace shmcheck::sim::arch {
namespace {

bool is_read(const ZydisDecodedOperand& operand) {
  // A conditional write keeps the old value on the other path.
  return (operand.actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE)) != 0;
}

bool is_written(const ZydisDecodedOperand& operand) {
  return (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
}

bool is_data(const ZydisDecodedOperand& operand) {
  return operand.type == ZYDIS_OPERAND_TYPE_MEMORY ||
         (operand.type == ZYDIS_OPERAND_TYPE_REGISTER && !register_bytes(operand.reg.value).empty());
}

std::span<const ZydisDecodedOperand> operands_of(const Instruction& instruction) {
  return std::span(instruction.operands).first(instruction.info.operand_count);
}

bool reads_flags(const ZydisDecodedInstruction& info) { return info.cpu_flags->tested != 0; }

bool sets_all_flags(ZydisMnemonic mnemonic) {
  constexpr std::array all{ZYDIS_MNEMONIC_ADD, ZYDIS_MNEMONIC_SUB, ZYDIS_MNEMONIC_AND,  ZYDIS_MNEMONIC_OR,
                           ZYDIS_MNEMONIC_XOR, ZYDIS_MNEMONIC_CMP, ZYDIS_MNEMONIC_TEST, ZYDIS_MNEMONIC_NEG};
  return std::ranges::count(all, mnemonic) != 0;
}

/// Only instructions that cannot trap on a value, so no division.
bool is_arithmetic(const ZydisDecodedInstruction& info) {
  constexpr std::array others{ZYDIS_MNEMONIC_INC,  ZYDIS_MNEMONIC_DEC,   ZYDIS_MNEMONIC_NOT,
                              ZYDIS_MNEMONIC_SHL,  ZYDIS_MNEMONIC_SHR,   ZYDIS_MNEMONIC_SAR,
                              ZYDIS_MNEMONIC_IMUL, ZYDIS_MNEMONIC_ADC,   ZYDIS_MNEMONIC_SBB,
                              ZYDIS_MNEMONIC_CDQE, ZYDIS_MNEMONIC_MOVSX, ZYDIS_MNEMONIC_MOVSXD};
  return sets_all_flags(info.mnemonic) || std::ranges::count(others, info.mnemonic) != 0 ||
         info.meta.category == ZYDIS_CATEGORY_SETCC || info.meta.category == ZYDIS_CATEGORY_CMOV;
}

/// What `add` or `sub` adds, if that is a constant.
std::optional<std::int64_t> constant_added(const Instruction& instruction) {
  const ZydisDecodedOperand& amount = instruction.operands[1];
  if (amount.type != ZYDIS_OPERAND_TYPE_IMMEDIATE) return std::nullopt;
  if (instruction.info.mnemonic == ZYDIS_MNEMONIC_ADD) return amount.imm.value.s;
  if (instruction.info.mnemonic == ZYDIS_MNEMONIC_SUB) return -amount.imm.value.s;
  return std::nullopt;
}

}  // namespace

void StepBuilder::execute(const Instruction& instruction) {
  const ZydisDecodedInstruction& info = instruction.info;
  if (adjust_stack(instruction)) return;
  switch (info.mnemonic) {
    case ZYDIS_MNEMONIC_NOP: return;
    case ZYDIS_MNEMONIC_PUSH: return push(instruction.operands[0]);
    case ZYDIS_MNEMONIC_POP: return pop(locate(instruction.operands[0], false));
    case ZYDIS_MNEMONIC_LEAVE:
      step.uses.push_back(places_of(Rbp));
      state.registers[Rsp] = state.registers[Rbp];
      return pop(places_of(Rbp));
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX: return move(instruction);
    case ZYDIS_MNEMONIC_LEA: return load_address(instruction);
    default: return is_arithmetic(info) ? compute(instruction) : execute_unmodelled(instruction);
  }
}

/// The forms that set up and take down a frame. Any other write to rsp makes its value unknown.
bool StepBuilder::adjust_stack(const Instruction& instruction) {
  const ZydisDecodedOperand& from = instruction.operands[1];
  const ZydisMnemonic mnemonic = instruction.info.mnemonic;
  if (mnemonic == ZYDIS_MNEMONIC_MOV && instruction.has_register(0, ZYDIS_REGISTER_RBP) &&
      instruction.has_register(1, ZYDIS_REGISTER_RSP)) {
    assign(places_of(Rbp), state.registers[Rsp], {});
    return true;
  }
  if (!instruction.has_register(0, ZYDIS_REGISTER_RSP)) return false;
  if (const auto added = constant_added(instruction)) {
    set_stack_pointer(state.stack_pointer() + *added);
    return true;
  }
  const bool is_copy = mnemonic == ZYDIS_MNEMONIC_MOV && from.type == ZYDIS_OPERAND_TYPE_REGISTER;
  if (mnemonic != ZYDIS_MNEMONIC_LEA && !is_copy) return false;
  const Value value = mnemonic == ZYDIS_MNEMONIC_LEA                    ? address_of(from.mem)
                      : instruction.has_register(1, ZYDIS_REGISTER_RBP) ? state.registers[Rbp]
                                                                        : read(from).value;
  if (value.kind != Value::Kind::Frame) return false;
  step.uses.push_back(register_bytes(is_copy ? from.reg.value : from.mem.base));
  set_stack_pointer(value.number);
  return true;
}

void StepBuilder::push(const ZydisDecodedOperand& operand) {
  const Operand source = read(operand);
  const Places slot{state.stack_pointer() - 8, state.stack_pointer()};
  set_stack_pointer(slot.begin);
  assign(slot, source.value, {source.places}, true);
  if (register_places.contains(source.places.begin)) {
    const Gpr reg = register_at(source.places.begin);
    // Clang makes room for 8 bytes, just below the saved registers, by pushing what rax held on entry.
    const bool follows_saves = std::ranges::count(flow_.saved, slot.end, &Places::begin) != 0;
    if (reg == Rax && follows_saves && source.value.targets == Targets().set(Rax)) return;
    if (state.untouched[reg] && (flow_.saved[reg].empty() || flow_.saved[reg] == slot)) {
      flow_.saved[reg] = slot;
      return;
    }
  }
  state.arguments_end = std::max(state.arguments_end, slot.end);
}

void StepBuilder::pop(Places to) {
  const Places slot{state.stack_pointer(), state.stack_pointer() + 8};
  set_stack_pointer(slot.end);
  assign(to, state.load(slot), {slot}, true);
  if (register_places.contains(to.begin) && flow_.saved[register_at(to.begin)] == slot) {
    state.untouched.set(register_at(to.begin));
  }
}

void StepBuilder::move(const Instruction& instruction) {
  const Operand source = read(instruction.operands[1]);
  const Places to = locate(instruction.operands[0], false);
  assign(to, source.value, {source.places}, true);
  const ZydisDecodedOperand& from = instruction.operands[1];
  const bool sets_register = register_places.contains(to.begin) && to.end - to.begin >= 4;
  if (sets_register && from.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && from.imm.value.u <= INT32_MAX) {
    state.registers[register_at(to.begin)] = {Value::Kind::Constant, from.imm.value.s};
  }
}

void StepBuilder::load_address(const Instruction& instruction) {
  const ZydisDecodedOperandMem& memory = instruction.operands[1].mem;
  const auto fixed = instruction.static_address(1);
  const Value address =
      fixed ? Value{Value::Kind::Static, static_cast<std::int64_t>(*fixed)} : formed(address_of(memory));
  const Places to = locate(instruction.operands[0], false);
  // The low bytes of a sum do not depend on the high bytes of its terms.
  const auto low_bytes = [to](ZydisRegister reg) {
    const Places term = register_bytes(reg);
    return Places{term.begin, std::min(term.end, term.begin + to.end - to.begin)};
  };
  assign(to, address, {low_bytes(memory.base), low_bytes(memory.index)});
}

void StepBuilder::compute(const Instruction& instruction) {
  const ZydisDecodedInstruction& info = instruction.info;
  const ZydisDecodedOperand& first = instruction.operands[0];
  const bool gives_zero = (info.mnemonic == ZYDIS_MNEMONIC_XOR || info.mnemonic == ZYDIS_MNEMONIC_SUB) &&
                          first.type == ZYDIS_OPERAND_TYPE_REGISTER &&
                          instruction.has_register(1, first.reg.value);
  std::vector<Places> sources;
  Value result;
  for (const ZydisDecodedOperand& operand : operands_of(instruction)) {
    if (gives_zero || !is_data(operand) || !is_read(operand)) continue;
    const auto [places, value] = read(operand);
    sources.push_back(places);
    result.targets |= value.targets;
    if (value.kind == Value::Kind::Static && info.mnemonic == ZYDIS_MNEMONIC_ADD) {
      result = {Value::Kind::StaticPlusOffset, value.number, result.targets};
    }
    if (const auto added = constant_added(instruction); added && value.kind == Value::Kind::Frame) {
      result = {Value::Kind::Frame, value.number + *added, result.targets};
    }
  }
  if (reads_flags(info)) sources.push_back(flag_places);
  for (const ZydisDecodedOperand& operand : operands_of(instruction)) {
    if (is_data(operand) && is_written(operand)) assign(locate(operand, false), result, sources);
  }
  if (info.cpu_flags->modified != 0) {
    for (const Places source : sources) step.copies.push_back({source, flag_places});
  }
  if (sets_all_flags(info.mnemonic)) step.overwrites.push_back(flag_places);
}

void StepBuilder::execute_unmodelled(const Instruction& instruction) {
  const ZydisDecodedInstruction& info = instruction.info;
  if (reads_flags(info)) step.uses.push_back(flag_places);
  // A masked store leaves some bytes as they were.
  const bool is_whole_store =
      info.meta.category == ZYDIS_CATEGORY_DATAXFER && info.encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX;
  const auto is_input = [is_whole_store](const ZydisDecodedOperand& operand) {
    return is_read(operand) || (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && !is_whole_store);
  };
  for (const ZydisDecodedOperand& operand : operands_of(instruction)) {
    if (is_data(operand) && is_input(operand)) consume(read(operand));
  }
  for (const ZydisDecodedOperand& operand : operands_of(instruction)) {
    if (is_data(operand) && is_written(operand)) assign(locate(operand, false), {}, {});
  }
}

}  // namespace shmcheck::sim::arch
