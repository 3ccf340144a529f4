// StepBuilder's operands and calls: where their bytes are, and what becomes of the pointers in them.
#include "shmcheck/sim/arch/step_builder.hpp"

namespace shmcheck::sim::arch {
namespace {

Value only_targets(const Targets& targets) { return {.targets = targets}; }

}  // namespace

Places register_bytes(ZydisRegister reg) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
  if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15) return {};
  const bool is_high_byte = reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH;
  const Place begin = places_of(static_cast<Gpr>(whole - ZYDIS_REGISTER_RAX)).begin + (is_high_byte ? 1 : 0);
  return {begin, begin + ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, reg) / 8};
}

Targets StepBuilder::root_at(Place place) {
  flow_.uses_stack_arguments |= place >= 0;
  const auto index = static_cast<std::size_t>(std::ranges::find(roots_, place) - roots_.begin());
  Targets target;
  if (first_root_target + index >= target.size()) return target.set(whole_frame_target);
  if (index == roots_.size()) roots_.push_back(place);
  return target.set(first_root_target + index);
}

/// Adds a root to the targets of an address that is computed directly from rsp or the frame pointer.
Value StepBuilder::formed(Value address) {
  if (address.kind != Value::Kind::Frame || (address.targets & ~Targets().set(outgoing_target)).any())
    return address;
  address.targets |= root_at(address.number);
  effects.formed |= address.targets;
  return address;
}

Value StepBuilder::pointer_in(Gpr reg) {
  Value value = state.registers[reg];
  if (!value.is_frame_base()) return value;
  value.targets.set(reg == Rsp ? outgoing_target : whole_frame_target);
  flow_.uses_stack_arguments |= reg != Rsp;
  effects.formed |= value.targets;
  return formed(value);
}

Value StepBuilder::address_of(const ZydisDecodedOperandMem& memory) {
  const Places base = register_bytes(memory.base);
  Value address;
  if (!base.empty()) {
    address = state.registers[register_at(base.begin)];
    if (memory.base == ZYDIS_REGISTER_RSP) address.targets.set(outgoing_target);
    address.number += memory.disp.value;
    if (address.kind != Value::Kind::Frame) address = only_targets(address.targets);
  }
  if (memory.index == ZYDIS_REGISTER_NONE) return address;

  Targets targets = formed(address).targets;
  // The displacement may include a constant part of the index.
  if (address.kind == Value::Kind::Frame) effects.formed |= targets.set(any_array_target);
  const Places index = register_bytes(memory.index);
  if (!index.empty()) targets |= pointer_in(register_at(index.begin)).targets;
  return only_targets(targets);
}

Places StepBuilder::locate(const ZydisDecodedOperand& operand, bool is_read) {
  if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) return register_bytes(operand.reg.value);
  if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) return {};
  step.uses.push_back(register_bytes(operand.mem.base));
  step.uses.push_back(register_bytes(operand.mem.index));
  const Value address = address_of(operand.mem);
  // Implicit memory operands are those of string instructions, whose length is in rcx.
  if (address.kind != Value::Kind::Frame || operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN) {
    effects.followed |= address.targets;
    if (is_read) effects.read_through |= address.targets;
    if (address.targets[outgoing_target]) state.arguments_end = return_address_place;
    return {};
  }
  const Places places{address.number, address.number + operand.size / 8};
  flow_.uses_stack_arguments |= places.end > 0;
  if (!is_read && address.targets[outgoing_target])
    state.arguments_end = std::max(state.arguments_end, places.end);
  return places;
}

StepBuilder::Operand StepBuilder::read(const ZydisDecodedOperand& operand) {
  const Places places = locate(operand, true);
  if (places.empty()) return {};
  if (!register_places.contains(places.begin)) return {places, state.load(places)};
  const Value value = pointer_in(register_at(places.begin));
  return {places, operand.size == 64 ? value : only_targets(value.targets)};
}

void StepBuilder::consume(const Operand& source) {
  step.uses.push_back(source.places);
  effects.captured |= source.value.targets;
  if (source.value.targets[outgoing_target]) state.arguments_end = return_address_place;
}

Value StepBuilder::use(const ZydisDecodedOperand& operand) {
  const Operand source = read(operand);
  step.uses.push_back(source.places);
  return source.value;
}

void StepBuilder::assign(Places to, const Value& value, const std::vector<Places>& from, bool is_bytewise) {
  if (to.empty()) {
    for (const Places source : from) step.uses.push_back(source);
    consume({{}, value});
    return;
  }
  for (const Places source : from) step.copies.push_back({source, to, is_bytewise});
  const Place size = to.end - to.begin;
  const Value kept = size == 8 ? value : only_targets(value.targets);
  if (!register_places.contains(to.begin)) {
    step.overwrites.push_back(to);
    step.changes.push_back(to);
    state.store(to, kept);
    if (kept.targets.any()) effects.stored.emplace_back(to, kept.targets);
    return;
  }
  // Writing 4 bytes of a register clears the rest; writing fewer keeps it.
  const Gpr reg = register_at(to.begin);
  step.overwrites.push_back(size >= 4 ? places_of(reg) : to);
  state.registers[reg] = size >= 4 ? kept : only_targets(kept.targets | pointer_in(reg).targets);
  state.untouched.reset(reg);
}

void StepBuilder::set_stack_pointer(Place place) {
  state.registers[Rsp].number = place;
  if (state.arguments_end <= place) state.arguments_end = lowest_place;
}

void StepBuilder::pass_stack_arguments() {
  const Places arguments{state.stack_pointer(), state.arguments_end};
  step.uses.push_back(arguments);
  step.changes.push_back(arguments);
  effects.captured |= state.load(arguments).targets;
  // The callee may overwrite its stack arguments, so they cannot serve another call.
  state.arguments_end = lowest_place;
  // A tail call passes on the function's own stack arguments.
  flow_.uses_stack_arguments |= state.stack_pointer() == return_address_place;
}

void StepBuilder::clobber_registers() {
  for (const Gpr reg : caller_saved_registers) assign(places_of(reg), {}, {});
}

void StepBuilder::call_known(const KnownCall& known) {
  Value result;
  for (std::size_t index = 0; index < known.arguments.size(); ++index) {
    const Gpr reg = argument_registers[index];
    const Value argument = pointer_in(reg);
    const char role = known.arguments[index];
    step.uses.push_back(places_of(reg));
    if (role == 'v') consume({{}, argument});
    if (role == 'v' || role == 'a') continue;
    effects.followed |= argument.targets;
    if (argument.targets[outgoing_target]) state.arguments_end = return_address_place;
    if (role == 'r') {
      result = argument;
      const Value& length = state.registers[argument_registers[2]];
      if (argument.kind == Value::Kind::Frame && length.kind == Value::Kind::Constant) {
        step.overwrites.push_back({argument.number, argument.number + length.number});
      }
    }
    if (role != 'p') continue;
    if (known.pointee_size != 0 && argument.kind == Value::Kind::Frame) {
      step.uses.push_back({argument.number, argument.number + known.pointee_size});
    } else {
      effects.read_through |= argument.targets;
    }
  }
  clobber_registers();
  state.registers[Rax] = result;
}

void StepBuilder::call_analysed(const FunctionFlow& callee) {
  const auto targets_in = [before = state.registers](GprSet registers) {
    Targets targets;
    for (const Gpr reg : caller_saved_registers) {
      if (registers[reg]) targets |= before[reg].targets;
    }
    return targets;
  };
  if (callee.uses_stack_arguments) pass_stack_arguments();
  effects.captured |= targets_in(callee.captured);
  effects.followed |= targets_in(callee.followed);
  effects.read_through |= targets_in(callee.followed);
  if (targets_in(callee.captured | callee.followed)[outgoing_target])
    state.arguments_end = return_address_place;
  for (const Gpr reg : caller_saved_registers)
    state.registers[reg] = only_targets(targets_in(callee.returned[reg]));
}

void StepBuilder::call_unknown(bool is_in_program) {
  pass_stack_arguments();
  for (const Gpr reg : argument_registers) consume({places_of(reg), pointer_in(reg)});
  if (!is_in_program) return clobber_registers();
  // A nested function of GNU C gets its parent's frame in r10.
  consume({places_of(R10), pointer_in(R10)});
  for (const Gpr reg : caller_saved_registers)
    state.registers[reg] = only_targets(state.registers[reg].targets);
}

}  // namespace shmcheck::sim::arch
