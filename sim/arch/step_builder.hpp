// Turns one instruction into a Step, and carries the pointer analysis across it.
#pragma once

#include <utility>
#include <vector>

#include "shmcheck/sim/arch/function_flow.hpp"
#include "shmcheck/sim/arch/instruction.hpp"
#include "shmcheck/sim/arch/known_calls.hpp"
#include "shmcheck/sim/arch/pointer_state.hpp"

namespace shmcheck::sim::arch {

/// Empty unless it is a general-purpose register or part of one.
Places register_bytes(ZydisRegister reg);

/// What an instruction does with pointers. Targets are resolved to places after the whole function is seen.
struct PointerEffects {
  Targets formed;
  Targets captured;
  /// Dereferenced, to read or write, at an offset that is not known exactly.
  Targets followed;
  Targets read_through;
  /// Pointers put in the frame. They escape if another pointer reaches their slot.
  std::vector<std::pair<Places, Targets>> stored;
};

class StepBuilder {
 public:
  Step step;
  PointerEffects effects;
  PointerState state;

  /// `roots` gives the place of each root's bit in Targets, and grows as the function forms new ones.
  StepBuilder(PointerState before, FunctionFlow& flow, std::vector<Place>& roots)
      : state(std::move(before)), flow_(flow), roots_(roots) {}

  /// For all but calls, returns and unconditional jumps.
  void execute(const Instruction& instruction);
  /// Reads the operand of an indirect call or jump, and marks it as used.
  Value use(const ZydisDecodedOperand& operand);

  void call_known(const KnownCall& known);
  void call_analysed(const FunctionFlow& callee);
  /// A function of the program may leave caller-saved registers alone, and GCC relies on that.
  void call_unknown(bool is_in_program);

 private:
  struct Operand {
    /// Empty for constants, vector registers and memory outside the frame.
    Places places;
    Value value;
  };

  Targets root_at(Place place);
  Value pointer_in(Gpr reg);
  Value address_of(const ZydisDecodedOperandMem& memory);
  Value formed(Value address);
  Places locate(const ZydisDecodedOperand& operand, bool is_read);
  Operand read(const ZydisDecodedOperand& operand);
  void consume(const Operand& source);
  void assign(Places to, const Value& value, const std::vector<Places>& from, bool is_bytewise = false);
  void set_stack_pointer(Place place);
  void pass_stack_arguments();
  void clobber_registers();

  bool adjust_stack(const Instruction& instruction);
  void push(const ZydisDecodedOperand& operand);
  void pop(Places to);
  void move(const Instruction& instruction);
  void load_address(const Instruction& instruction);
  void compute(const Instruction& instruction);
  void execute_unmodelled(const Instruction& instruction);

  FunctionFlow& flow_;
  std::vector<Place>& roots_;
};

}  // namespace shmcheck::sim::arch
