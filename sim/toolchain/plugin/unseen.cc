#include "unseen.hpp"

namespace {

/// Each as "file:line".
std::set<std::string> unseen_places;

bool may_access_memory(const gasm* assembly) {
  if (is_blank(assembly)) return false;
  const std::string text = gimple_asm_string(assembly);
  bool found = false;
  for (unsigned index = 0; index < gimple_asm_ninputs(assembly); ++index)
    found |= leads_to_memory(TREE_VALUE(gimple_asm_input_op(assembly, index)));
  for (unsigned index = 0; index < gimple_asm_noutputs(assembly); ++index) {
    tree output = TREE_VALUE(gimple_asm_output_op(assembly, index));
    found |= TREE_CODE(output) != SSA_NAME && leads_to_memory(output);
  }
  // An address in an integer, or a variable by its name. The usual fence touches only the stack.
  return found || (text.find("(%") != std::string::npos && text.find("sp)") == std::string::npos);
}

/// Such as a masked store or a gather.
bool is_intrinsic_on_memory(const gcall* call) {
  if (!gimple_call_builtin_p(call, BUILT_IN_MD)) return false;
  bool found = false;
  for (unsigned index = 0; index < gimple_call_num_args(call); ++index)
    found |= leads_to_memory(gimple_call_arg(call, index));
  return found;
}

}  // namespace

bool leads_to_memory(tree operand) {
  const bool is_address = TREE_CODE(operand) == ADDR_EXPR;
  if (TREE_CODE(operand) == SSA_NAME) return POINTER_TYPE_P(TREE_TYPE(operand));
  tree object = is_address ? TREE_OPERAND(operand, 0) : operand;
  return is_reachable(object) && !auto_var_p(get_base_address(object));
}

void note_if_unseen(const gimple* statement) {
  const auto* assembly = dyn_cast<const gasm*>(statement);
  if (assembly != nullptr ? !may_access_memory(assembly)
                          : !is_intrinsic_on_memory(as_a<const gcall*>(statement)))
    return;
  // An intrinsic's own line is in the compiler's header.
  const location_t* caller = block_nonartificial_location(gimple_block(statement));
  const expanded_location place = expand_location(caller != nullptr ? *caller : gimple_location(statement));
  unseen_places.insert(std::string(lbasename(place.file != nullptr ? place.file : main_input_filename)) +
                       ":" + std::to_string(place.line));
}

void write_unseen_places(void* /*event*/, void* /*data*/) {
  if (unseen_places.empty() || asm_out_file == nullptr) return;
  fputs("\t.pushsection .shmcheck.unseen,\"\",@progbits\n", asm_out_file);
  for (const std::string& place : unseen_places) {
    fputs("\t.string ", asm_out_file);
    output_quoted_string(asm_out_file, place.c_str());
    fputs("\n", asm_out_file);
  }
  fputs("\t.popsection\n", asm_out_file);
}
