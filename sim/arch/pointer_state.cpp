#include "shmcheck/sim/arch/pointer_state.hpp"

namespace shmcheck::sim::arch {

Value join(const Value& first, const Value& second) {
  Value joined{.targets = first.targets | second.targets};
  if (first.kind == second.kind && first.number == second.number &&
      first.is_frame_base() == second.is_frame_base()) {
    joined.kind = first.kind;
    joined.number = first.number;
  } else if (first.is_frame_base() || second.is_frame_base()) {
    joined.targets.set(whole_frame_target);
  }
  return joined;
}

PointerState PointerState::on_entry() {
  PointerState state;
  for (const Gpr reg : caller_saved_registers) state.registers[reg].targets.set(reg);
  for (const Gpr reg : callee_saved_registers) state.untouched.set(reg);
  state.registers[Rsp] = {Value::Kind::Frame, return_address_place};
  return state;
}

Value PointerState::load(Places from) const {
  Value loaded;
  for (const Slot& slot : slots_) {
    if (slot.places.overlaps(from)) loaded.targets |= slot.value.targets;
    if (slot.places == from) loaded = {slot.value.kind, slot.value.number, loaded.targets};
  }
  return loaded;
}

void PointerState::store(Places to, const Value& value) {
  std::erase_if(
      slots_, [to](const Slot& slot) { return to.begin <= slot.places.begin && slot.places.end <= to.end; });
  for (Slot& slot : slots_) {
    if (slot.places.overlaps(to)) slot.value = join(slot.value, {});
  }
  if (value != Value{}) slots_.push_back({to, value});
}

bool PointerState::merge(const PointerState& other) {
  bool changed = (untouched & other.untouched) != untouched || other.arguments_end > arguments_end;
  untouched &= other.untouched;
  arguments_end = std::max(arguments_end, other.arguments_end);
  const auto widen = [&changed](Value& value, const Value& by) {
    const Value joined = join(value, by);
    changed |= joined != value;
    value = joined;
  };
  for (int reg = 0; reg < gpr_count; ++reg) widen(registers[reg], other.registers[reg]);

  for (Slot& slot : slots_) {
    const auto match = std::ranges::find(other.slots_, slot.places, &Slot::places);
    widen(slot.value, match == other.slots_.end() ? Value{} : match->value);
  }
  for (const Slot& slot : other.slots_) {
    if (slot.value.targets.none() || std::ranges::count(slots_, slot.places, &Slot::places) != 0) continue;
    slots_.push_back({slot.places, join(slot.value, {})});
    changed = true;
  }
  return changed;
}

}  // namespace shmcheck::sim::arch
