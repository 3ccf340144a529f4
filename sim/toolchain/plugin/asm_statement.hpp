// Reads the operands of an `asm` statement, and gives it another template.
#pragma once

#include "atomic_instruction.hpp"
#include "unseen.hpp"

/// The operands of a statement, numbered as its template does: outputs first.
class Operands {
 public:
  explicit Operands(const gasm* assembly) : outputs_(gimple_asm_noutputs(assembly)) {
    for (unsigned index = 0; index < outputs_; ++index) all_.push_back(gimple_asm_output_op(assembly, index));
    for (unsigned index = 0; index < gimple_asm_ninputs(assembly); ++index)
      all_.push_back(gimple_asm_input_op(assembly, index));
  }

  [[nodiscard]] std::size_t size() const { return all_.size(); }

  [[nodiscard]] std::size_t outputs() const { return outputs_; }

  [[nodiscard]] bool has(const AsmOperand& operand) const {
    return operand.form == AsmOperand::Form::Constant || static_cast<std::size_t>(operand.number) < size();
  }

  [[nodiscard]] bool is_memory(const AsmOperand& operand) const {
    return operand.form == AsmOperand::Form::PointedTo ||
           (operand.form == AsmOperand::Form::Numbered &&
            constraint(operand.number).find_first_not_of("moV") == std::string::npos);
  }

  /// Null unless it is an integer or a pointer that the statement is given in a register, or a constant.
  [[nodiscard]] tree value_on_entry(std::size_t number) const {
    for (std::size_t index = outputs_; index < size(); ++index) {
      if (index != number && constraint(index) != std::to_string(number)) continue;
      tree value = expression(index);
      const bool is_word = INTEGRAL_TYPE_P(TREE_TYPE(value)) || POINTER_TYPE_P(TREE_TYPE(value));
      return is_word && is_gimple_val(value) ? value : NULL_TREE;
    }
    return NULL_TREE;
  }

  /// The same for the register that a constraint such as `a` names.
  [[nodiscard]] tree register_on_entry(std::string_view letter) const {
    for (std::size_t index = 0; index < size(); ++index) {
      if (tree value = constraint(index) == letter ? value_on_entry(index) : NULL_TREE) return value;
    }
    return NULL_TREE;
  }

  /// Whether a result goes straight to shared memory, other than to `target`.
  [[nodiscard]] bool writes_besides(tree target) const {
    for (std::size_t index = 0; index < outputs_; ++index) {
      tree output = expression(index);
      if (TREE_CODE(output) == SSA_NAME || !leads_to_memory(output)) continue;
      if (constraint(index) != "m" ||
          (target != NULL_TREE && !operand_equal_p(output, target, OEP_MATCH_SIDE_EFFECTS)))
        return true;
    }
    return false;
  }

  [[nodiscard]] tree expression(std::size_t number) const { return TREE_VALUE(all_[number]); }

  /// Without its modifiers.
  [[nodiscard]] std::string constraint(std::size_t number) const {
    std::string letters = TREE_STRING_POINTER(TREE_VALUE(TREE_PURPOSE(all_[number])));
    return letters.erase(0, letters.find_first_not_of("=+&%"));
  }

 private:
  std::size_t outputs_;
  std::vector<tree> all_;
};

inline tree order_constant(int order) { return build_int_cst(integer_type_node, order); }

inline gcall* fence_call(int order) {
  return gimple_build_call(builtin_decl_explicit(BUILT_IN_ATOMIC_THREAD_FENCE), 1, order_constant(order));
}

/// The new template may use r11. `values` become inputs in registers after the last, so no number changes.
gasm* replace_assembly(gimple_stmt_iterator& at, const std::string& text, const std::vector<tree>& values);
