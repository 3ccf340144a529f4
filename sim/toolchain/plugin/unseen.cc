#include "unseen.hpp"

// clang-format off
#include <gimple-walk.h>
// clang-format on

namespace {

/// Each as "file:line".
std::set<std::string> unseen_places;

/// Whether anything but inline assembly and intrinsics takes the address of the current function's
/// `variable`.
bool is_given_away(tree variable) {
  const auto is_of_variable = [](gimple* /*statement*/, tree object, tree /*operand*/, void* wanted) {
    return get_base_address(object) == wanted;
  };
  basic_block block = nullptr;
  FOR_EACH_BB_FN(block, cfun) {
    for (gimple_stmt_iterator at = gsi_start_phis(block); !gsi_end_p(at); gsi_next(&at)) {
      if (walk_stmt_load_store_addr_ops(gsi_stmt(at), variable, nullptr, nullptr, is_of_variable))
        return true;
    }
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
      gimple* statement = gsi_stmt(at);
      if (is_a<gasm*>(statement) || is_gimple_debug(statement) ||
          gimple_call_builtin_p(statement, BUILT_IN_MD))
        continue;
      if (walk_stmt_load_store_addr_ops(statement, variable, nullptr, nullptr, is_of_variable)) return true;
    }
  }
  return false;
}

/// Such as a masked store or a gather.
bool is_intrinsic_on_memory(const gcall* call) {
  if (!gimple_call_builtin_p(call, BUILT_IN_MD)) return false;
  const std::string_view name = IDENTIFIER_POINTER(DECL_NAME(gimple_call_fndecl(call)));
  if (shmcheck::sim::assembly::is_hint(name.substr(name.rfind('_') + 1))) return false;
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
  if (!is_reachable(object)) return false;
  return !auto_var_p(get_base_address(object)) || is_given_away(get_base_address(object));
}

void note_if_unseen(const gcall* call) {
  if (is_intrinsic_on_memory(call)) note_as_unseen(call);
}

void note_as_unseen(const gimple* statement) {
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
