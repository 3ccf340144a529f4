// A forward data-flow analysis of pointers, run to a fixed point; then escapes are resolved.
#include "shmcheck/sim/arch/flow_builder.hpp"

#include <set>
#include <utility>

#include "shmcheck/sim/arch/landing_pads.hpp"
#include "shmcheck/sim/arch/step_builder.hpp"

namespace shmcheck::sim::arch {
namespace {

constexpr int max_visits = 100'000;
/// Merging two states compares each slot of one with each of the other.
constexpr std::uint64_t max_slot_pairs = 200'000'000;
constexpr std::uint64_t max_callee_bytes = 4096;

GprSet entry_registers(const Targets& targets) {
  GprSet registers;
  for (const Gpr reg : caller_saved_registers) registers[reg] = targets[reg];
  return registers;
}

class FlowBuilder {
 public:
  FlowBuilder(ProgramCode& code, AddressRange function, int depth) : code_(code), depth_(depth) {
    flow_.entry = function.begin;
  }

  std::optional<FunctionFlow> build() && {
    flow_to(flow_.entry, PointerState::on_entry());
    for (int visits = 0; !pending_.empty(); ++visits) {
      if (visits == max_visits || slot_pairs_ > max_slot_pairs ||
          !visit(pending_.extract(pending_.begin()).value()))
        return std::nullopt;
    }
    settle_escapes();
    for (const auto& [address, step] : flow_.steps) {
      for (const std::uint64_t next : step.next) flow_.steps.at(next).previous.push_back(address);
    }
    return std::move(flow_);
  }

 private:
  void flow_to(std::uint64_t address, const PointerState& state) {
    const auto [known, is_new] = states_.try_emplace(address, state);
    slot_pairs_ += state.slot_count() * (is_new ? 1 : known->second.slot_count());
    if (is_new || known->second.merge(state)) pending_.insert(address);
  }

  /// False if the analysis must give up.
  bool visit(std::uint64_t address) {
    const auto instruction = code_.instruction_at(address);
    StepBuilder builder(states_.at(address), flow_, roots_);
    if (!instruction || !builder.state.registers[Rsp].is_frame_base() || !interpret(*instruction, builder))
      return false;
    if (builder.step.returns) {
      if (builder.state.stack_pointer() != return_address_place) return false;
      flow_.returns = true;
      for (const Gpr reg : caller_saved_registers) {
        flow_.returned[reg] |= entry_registers(builder.state.registers[reg].targets);
      }
    }
    for (const std::uint64_t next : builder.step.next) flow_to(next, builder.state);
    flow_.steps[address] = std::move(builder.step);
    effects_[address] = std::move(builder.effects);
    return true;
  }

  bool interpret(const Instruction& instruction, StepBuilder& builder) {
    if (instruction.info.mnemonic == ZYDIS_MNEMONIC_UD2) return true;
    switch (instruction.info.meta.category) {
      case ZYDIS_CATEGORY_RET: builder.step.returns = true; return true;
      case ZYDIS_CATEGORY_CALL: return call(instruction, builder);
      case ZYDIS_CATEGORY_UNCOND_BR: return jump(instruction, builder);
      case ZYDIS_CATEGORY_SYSCALL:
      case ZYDIS_CATEGORY_INTERRUPT: return false;
      case ZYDIS_CATEGORY_COND_BR: {
        const auto target = instruction.target();
        if (!target || is_another_function(*target)) return false;
        builder.step.next.push_back(*target);
        break;
      }
      default: break;
    }
    builder.execute(instruction);
    if (!skip_stack_probe(instruction, builder)) fall_through(instruction, builder.step);
    return true;
  }

  /// -fstack-clash-protection allocates a large frame a page at a time and touches each, perhaps in a loop
  /// until rsp equals r11. True if `instruction` allocates such a page.
  bool skip_stack_probe(const Instruction& instruction, StepBuilder& builder) const {
    constexpr std::uint64_t page_bytes = 4096;
    if (instruction.info.mnemonic != ZYDIS_MNEMONIC_SUB || !instruction.has_register(0, ZYDIS_REGISTER_RSP) ||
        !instruction.has_constant(1, page_bytes)) {
      return false;
    }
    const auto probe = code_.instruction_at(instruction.end());
    if (!probe || probe->operands[0].type != ZYDIS_OPERAND_TYPE_MEMORY ||
        probe->operands[0].mem.base != ZYDIS_REGISTER_RSP || !probe->has_constant(1, 0)) {
      return false;
    }
    builder.step.next = {probe->end()};
    const auto compare = code_.instruction_at(probe->end());
    if (!compare || !compare->has_register(0, ZYDIS_REGISTER_RSP) ||
        !compare->has_register(1, ZYDIS_REGISTER_R11))
      return true;
    const auto branch = code_.instruction_at(compare->end());
    Value& limit = builder.state.registers[R11];
    if (branch && branch->info.mnemonic == ZYDIS_MNEMONIC_JNZ && branch->target() == instruction.address &&
        limit.kind == Value::Kind::Frame) {
      builder.state.registers[Rsp].number = std::exchange(limit, {}).number;
      builder.step.next = {branch->end()};
    }
    return true;
  }

  /// A path that runs off the end of the function has passed a call that does not return.
  void fall_through(const Instruction& instruction, Step& step) const {
    if (code_.function_around(instruction.address).contains(instruction.end()))
      step.next.push_back(instruction.end());
  }

  [[nodiscard]] bool is_another_function(std::uint64_t target) const {
    if (!code_.function_around(target).contains(target)) return true;
    const std::string_view name = code_.name_at(target);
    return target != flow_.entry && !name.empty() && !is_cold_part(name);
  }

  bool jump(const Instruction& instruction, StepBuilder& builder) {
    const auto target = instruction.target();
    if (target && !is_another_function(*target)) {
      builder.step.next.push_back(*target);
      return true;
    }
    const Value value = builder.use(instruction.operands[0]);
    if (value.kind == Value::Kind::StaticPlusOffset) {
      builder.step.next = code_.switch_targets(instruction.address, value.number);
      return !builder.step.next.empty();
    }
    // With the frame gone this is a tail call. An indirect jump is taken for one only if rbp was saved.
    const bool is_direct = target || instruction.static_address(0);
    if (builder.state.stack_pointer() != return_address_place || (!is_direct && flow_.saved[Rbp].empty()))
      return false;
    builder.step.returns = enter(instruction, builder);
    return true;
  }

  bool call(const Instruction& instruction, StepBuilder& builder) {
    if (may_return_twice(code_.callee_name(instruction))) return false;
    builder.use(instruction.operands[0]);
    if (enter(instruction, builder)) fall_through(instruction, builder.step);
    flow_.calls[instruction.end()] = instruction.address;
    if (!builder.step.call || !builder.step.call->may_throw) return true;
    // The unwinder finds the frame through its frame pointer.
    if (builder.state.registers[Rbp].is_frame_base()) builder.step.uses.push_back(places_of(Rbp));
    const auto pad = landing_pad(code_.file(), instruction.address);
    if (pad && *pad != 0) builder.step.next.push_back(*pad);
    return pad.has_value();
  }

  /// Applies what the callee does. True if it may return.
  bool enter(const Instruction& instruction, StepBuilder& builder) {
    Call& made = builder.step.call.emplace(
        Call{builder.state.stack_pointer(), nullptr, true, builder.state.untouched});
    builder.step.overwrites.push_back(flag_places);
    const std::uint64_t target = instruction.target().value_or(0);
    const AddressRange callee = code_.function_around(target);
    const bool is_in_program = callee.contains(target);

    // The program may have a function of its own with the name of a library's.
    const std::string_view name = code_.callee_name(instruction);
    const auto known = is_in_program && !name.starts_with('_') ? std::nullopt : known_call(name);
    if (known) {
      builder.call_known(*known);
      made.may_throw = known->may_throw;
      return known->returns;
    }
    // The wrapper of an MPI call hands all its arguments to the monitor, so looking into it would only cost
    // time.
    const bool is_mpi_call = name.starts_with("__wrap_MPI_") || name.starts_with("__wrap_PMPI_");
    if (is_in_program && !is_mpi_call && callee.begin == target && depth_ > 0 &&
        callee.end - callee.begin <= max_callee_bytes) {
      made.callee = code_.flow(callee, depth_ - 1);
    }
    if (made.callee == nullptr) {
      builder.call_unknown(is_in_program);
      return true;
    }
    builder.call_analysed(*made.callee);
    return made.callee->returns;
  }

  std::vector<Places> reach_of(const Targets& targets) {
    std::vector<Places> reach;
    if ((targets >> gpr_count).none()) return reach;
    if (!layout_) layout_ = code_.frame_layout(flow_.entry);
    if (targets[whole_frame_target]) reach.push_back({lowest_place, 0});
    if (targets[any_array_target]) layout_->add_arrays(reach);
    for (std::size_t index = 0; index < roots_.size(); ++index) {
      if (targets[first_root_target + index]) layout_->add_reach(roots_[index], reach);
    }
    // No object includes the saved registers.
    Place locals_end = return_address_place;
    for (const Places slot : flow_.saved) {
      if (!slot.empty()) locals_end = std::min(locals_end, slot.begin);
    }
    for (Places& places : reach) {
      if (places.begin < 0) places.end = std::min(places.end, locals_end);
    }
    return reach;
  }

  void settle_escapes() {
    Targets captured;
    Targets followed;
    for (const auto& [address, effects] : effects_) {
      captured |= effects.captured;
      followed |= effects.followed;
      Step& step = flow_.steps.at(address);
      for (const Places places : reach_of(effects.read_through)) step.uses.push_back(places);
      for (const Places places : reach_of(effects.formed)) step.changes.push_back(places);
    }
    // A pointer escapes if the stack slot that holds it is reachable through another pointer.
    for (Targets before = ~captured; before != captured;) {
      before = captured;
      std::vector<Places> exposed = reach_of(captured | followed);
      exposed.push_back({0, first_register_place});
      for (const auto& [address, effects] : effects_) {
        for (const auto& stored : effects.stored) {
          const auto holds_it = [&stored](Places places) { return places.overlaps(stored.first); };
          if (std::ranges::any_of(exposed, holds_it)) captured |= stored.second;
        }
      }
    }
    flow_.escaped = reach_of(captured);
    flow_.captured = entry_registers(captured);
    flow_.followed = entry_registers(followed);
  }

  ProgramCode& code_;
  int depth_;
  std::uint64_t slot_pairs_ = 0;
  FunctionFlow flow_;
  std::vector<Place> roots_;
  std::optional<FrameLayout> layout_;
  /// The state before each instruction, by address.
  std::map<std::uint64_t, PointerState> states_;
  std::map<std::uint64_t, PointerEffects> effects_;
  std::set<std::uint64_t> pending_;
};

}  // namespace

std::optional<FunctionFlow> build_flow(ProgramCode& code, AddressRange function, int depth) {
  return FlowBuilder(code, function, depth).build();
}

}  // namespace shmcheck::sim::arch
