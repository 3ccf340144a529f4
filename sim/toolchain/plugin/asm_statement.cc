#include "asm_statement.hpp"

namespace {

tree string_of(const char* text) { return build_string(static_cast<unsigned>(strlen(text)) + 1, text); }

}  // namespace

gasm* replace_assembly(gimple_stmt_iterator& at, const std::string& text, const std::vector<tree>& values) {
  auto* assembly = as_a<gasm*>(gsi_stmt(at));
  vec<tree, va_gc>* inputs = nullptr;
  vec<tree, va_gc>* outputs = nullptr;
  vec<tree, va_gc>* clobbers = nullptr;
  for (unsigned index = 0; index < gimple_asm_ninputs(assembly); ++index)
    vec_safe_push(inputs, gimple_asm_input_op(assembly, index));
  for (unsigned index = 0; index < gimple_asm_noutputs(assembly); ++index)
    vec_safe_push(outputs, gimple_asm_output_op(assembly, index));
  for (unsigned index = 0; index < gimple_asm_nclobbers(assembly); ++index)
    vec_safe_push(clobbers, gimple_asm_clobber_op(assembly, index));
  for (tree value : values)
    vec_safe_push(inputs, build_tree_list(build_tree_list(NULL_TREE, string_of("r")), value));
  vec_safe_push(clobbers, build_tree_list(NULL_TREE, string_of("r11")));

  gasm* made = gimple_build_asm_vec(text.c_str(), inputs, outputs, clobbers, nullptr);
  gimple_asm_set_volatile(made, true);
  for (unsigned index = 0; index < gimple_asm_noutputs(made); ++index) {
    tree output = TREE_VALUE(gimple_asm_output_op(made, index));
    if (TREE_CODE(output) == SSA_NAME) SSA_NAME_DEF_STMT(output) = made;
  }
  gimple_move_vops(made, assembly);
  gsi_replace(&at, made, false);
  return made;
}
