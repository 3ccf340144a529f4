// GCC's -ftrivial-auto-var-init marks each declaration without an initialiser by a call of .DEFERRED_INIT,
// whose result the optimisers take for unknown. It becomes a copy of the pattern after the sanitizer's pass,
// so that it gets no hook. library/unset.cc has the rest.
#include "unset.hpp"

#include "gcc.hpp"
#include "needless_marks.hpp"
#include "shmcheck/sim/base/unset_pattern.hpp"
// clang-format off
#include <calls.h>
#include <cgraph.h>
#include <ggc.h>
#include <stor-layout.h>
#include <stringpool.h>
// clang-format on

namespace {

using shmcheck::sim::unset_aggregate_bytes;
using shmcheck::sim::unset_aggregate_offset;
using shmcheck::sim::unset_byte;

/// False if the user has asked for locals to be initialised.
bool fills_locals = false;
tree pattern_variable = NULL_TREE;
tree fill_function = NULL_TREE;

const ggc_root_tab roots[] = {
    {&pattern_variable, 1, sizeof(tree), &gt_ggc_mx_tree_node, &gt_pch_nx_tree_node},
    {&fill_function, 1, sizeof(tree), &gt_ggc_mx_tree_node, &gt_pch_nx_tree_node},
    LAST_GGC_ROOT_TAB};

tree as_hidden_import(tree declaration) {
  TREE_PUBLIC(declaration) = DECL_EXTERNAL(declaration) = DECL_ARTIFICIAL(declaration) = 1;
  DECL_IGNORED_P(declaration) = DECL_VISIBILITY_SPECIFIED(declaration) = 1;
  DECL_VISIBILITY(declaration) = VISIBILITY_HIDDEN;
  SET_DECL_ASSEMBLER_NAME(declaration, DECL_NAME(declaration));
  return declaration;
}

tree pattern_as(tree type, unsigned offset) {
  if (pattern_variable == NULL_TREE) {
    pattern_variable = as_hidden_import(
        build_decl(BUILTINS_LOCATION, VAR_DECL, get_identifier(shmcheck::sim::unset_pattern_symbol),
                   build_array_type_nelts(char_type_node, unset_aggregate_offset + unset_aggregate_bytes)));
    TREE_READONLY(pattern_variable) = TREE_ADDRESSABLE(pattern_variable) = 1;
    varpool_node::get_create(pattern_variable);
  }
  return build2(MEM_REF, build_aligned_type(TYPE_MAIN_VARIANT(type), BITS_PER_UNIT),
                build_fold_addr_expr(pattern_variable),
                build_int_cst(build_pointer_type(char_type_node), offset));
}

gimple* call_of_fill(tree address, tree size) {
  if (fill_function == NULL_TREE) {
    fill_function = as_hidden_import(
        build_fn_decl("__shmcheck_fill_unset",
                      build_function_type_list(void_type_node, ptr_type_node, size_type_node, NULL_TREE)));
  }
  return gimple_build_call(fill_function, 2, address, size);
}

bool is_declaration_mark(const gimple* statement) {
  return fills_locals && gimple_call_internal_p(statement, IFN_DEFERRED_INIT);
}

std::vector<gimple*> users_of(tree value) {
  std::vector<gimple*> users;
  imm_use_iterator uses;
  gimple* user = nullptr;
  FOR_EACH_IMM_USE_STMT(user, uses, value) {
    if (!is_gimple_debug(user)) users.push_back(user);
  }
  return users;
}

/// The variable's marks come as `t = .DEFERRED_INIT (); x = t` if it is in memory and has a register's type.
/// The optimiser lets variables of one name and size share a `t`.
void join_with_stores(gcall* mark) {
  tree value = gimple_call_lhs(mark);
  if (value == NULL_TREE || TREE_CODE(value) != SSA_NAME) return;
  for (gimple* store : users_of(value)) {
    if (!gimple_assign_single_p(store) || gimple_assign_rhs1(store) != value ||
        !auto_var_p(gimple_assign_lhs(store)))
      continue;
    gcall* joined = gimple_build_call_internal(IFN_DEFERRED_INIT, 3, gimple_call_arg(mark, 0),
                                               gimple_call_arg(mark, 1), gimple_call_arg(mark, 2));
    gimple_call_set_lhs(joined, gimple_assign_lhs(store));
    gimple_set_location(joined, gimple_location(mark));
    gimple_move_vops(joined, store);
    gimple_stmt_iterator at = gsi_for_stmt(store);
    gsi_replace(&at, joined, false);
  }
}

// ---- Checks

bool is_bit_field(tree operand) {
  return TREE_CODE(operand) == COMPONENT_REF && DECL_BIT_FIELD(TREE_OPERAND(operand, 1));
}

/// Such a use needs no check, since the next load has one.
bool only_stores(const gimple* user, tree value) {
  return gimple_assign_single_p(user) && gimple_store_p(user) && gimple_assign_rhs1(user) == value &&
         !is_bit_field(gimple_assign_lhs(user));
}

bool needs_check(tree value) {
  const std::vector<gimple*> users = users_of(value);
  for (const gimple* user : users) {
    if (!only_stores(user, value)) return true;
  }
  return users.empty();
}

/// Compares the top bytes, which are unset too if only the start of a union or a buffer was written. Fewer of
/// them would match the results of long computations by chance.
gimple_seq check_of(tree value) {
  tree type = TREE_TYPE(value);
  const HOST_WIDE_INT size = int_size_in_bytes(type);
  const bool is_real = SCALAR_FLOAT_TYPE_P(type) && size <= 8;
  if (!is_real && !INTEGRAL_TYPE_P(type) && !POINTER_TYPE_P(type)) return nullptr;
  const HOST_WIDE_INT compared = size <= 2 ? size : size == 4 ? 3 : 4;
  gimple_seq steps = nullptr;
  if (size > 2) {
    tree word = build_nonstandard_integer_type(size * BITS_PER_UNIT, 1);
    value =
        is_real ? gimple_build(&steps, VIEW_CONVERT_EXPR, word, value) : gimple_convert(&steps, word, value);
    value = gimple_build(&steps, RSHIFT_EXPR, word, value,
                         build_int_cst(integer_type_node, (size - compared) * BITS_PER_UNIT));
    if (size > 8) value = gimple_convert(&steps, unsigned_type_node, value);
  }
  // The simulator knows a check by its jump: see sim/arch/unset_checks.hpp.
  const std::string number = std::to_string(unset_byte * 0x01010101U >> (4 - compared) * BITS_PER_UNIT);
  const std::string operand = size == 1 ? "%b0" : size == 2 ? "%w0" : "%k0";
  const std::string text = "{cmp $" + number + ", " + operand + "|cmp " + operand + ", " + number +
                           "}\n\t.byte 0x3e, 0x75, 5\n\tcall __shmcheck_looks_unset";
  vec<tree, va_gc>* inputs = nullptr;
  vec_safe_push(inputs, build_tree_list(build_tree_list(NULL_TREE, build_string(2, "r")), value));
  gasm* check = gimple_build_asm_vec(ggc_strdup(text.c_str()), inputs, nullptr, nullptr, nullptr);
  gimple_asm_set_volatile(check, true);
  gimple_seq_add_stmt(&steps, check);
  return steps;
}

/// Checks the bytes at the ends of a bit-field. Those that a store shares with a neighbour count too, since
/// only the simulator can tell afterwards which of their bits are set.
void check_bit_field(gimple_stmt_iterator& at, tree bits, bool is_stored) {
  tree field = TREE_OPERAND(bits, 1);
  if (!tree_fits_shwi_p(bit_position(field)) || TREE_THIS_VOLATILE(bits)) return;
  const HOST_WIDE_INT begin = int_bit_position(field);
  const HOST_WIDE_INT end = begin + tree_to_shwi(DECL_SIZE(field));
  std::set<HOST_WIDE_INT> bytes;
  if (!is_stored || begin % BITS_PER_UNIT != 0) bytes.insert(begin / BITS_PER_UNIT);
  if (!is_stored || end % BITS_PER_UNIT != 0) bytes.insert((end - 1) / BITS_PER_UNIT);
  for (const HOST_WIDE_INT index : bytes) {
    tree byte = make_ssa_name(unsigned_char_type_node);
    gimple_seq steps =
        gimple_build_assign(byte, build3(BIT_FIELD_REF, TREE_TYPE(byte), unshare_expr(TREE_OPERAND(bits, 0)),
                                         bitsize_int(BITS_PER_UNIT), bitsize_int(index * BITS_PER_UNIT)));
    gimple_seq_add_seq(&steps, check_of(byte));
    insert_before(at, steps);
  }
}

void check_access(gimple_stmt_iterator& at, gassign* access) {
  tree target = gimple_assign_lhs(access);
  if (is_bit_field(target)) return check_bit_field(at, target, true);
  if (!gimple_assign_load_p(access) || TREE_CODE(target) != SSA_NAME) return;
  tree source = gimple_assign_rhs1(access);
  if (is_bit_field(source)) return check_bit_field(at, source, false);
  tree base = get_base_address(source);
  if (!needs_check(target) || (VAR_P(base) && is_global_var(base) && TREE_READONLY(base))) return;
  gimple_seq steps = check_of(target);
  if (steps == nullptr) return;
  gimple_seq_set_location(steps, gimple_location(access));
  if (!stmt_ends_bb_p(access)) return gsi_insert_seq_after(&at, steps, GSI_CONTINUE_LINKING);
  if (edge onward = find_fallthru_edge(gimple_bb(access)->succs)) gsi_insert_seq_on_edge(onward, steps);
}

/// Checks a variable that is not in memory at each use that its declaration can reach. False if there is
/// none.
bool check_uses(tree declared) {
  bool is_used = false;
  std::set<tree> seen{declared};
  for (std::vector<tree> pending{declared}; !pending.empty();) {
    tree value = pending.back();
    pending.pop_back();
    for (gimple* each : users_of(value)) {
      if (gimple_code(each) == GIMPLE_PHI) {
        if (seen.insert(gimple_phi_result(each)).second) pending.push_back(gimple_phi_result(each));
      } else {
        is_used = true;
        if (only_stores(each, value)) continue;
        gimple_stmt_iterator at = gsi_for_stmt(each);
        if (gimple_seq steps = check_of(value)) insert_before(at, steps);
      }
    }
  }
  return is_used;
}

// ---- Fills

/// Replaces the mark at `at`.
void fill(gimple_stmt_iterator& at, gcall* mark) {
  tree target = gimple_call_lhs(mark);
  if (target == NULL_TREE) return;
  tree type = TREE_TYPE(target);
  tree size = gimple_call_arg(mark, 0);
  const bool is_small = tree_fits_uhwi_p(size) && tree_to_uhwi(size) <= unset_aggregate_bytes &&
                        int_size_in_bytes(type) == tree_to_shwi(size);
  gimple* replacement = nullptr;
  if (TREE_CODE(target) == SSA_NAME) {
    replacement =
        gimple_build_assign(target, check_uses(target) && is_small ? pattern_as(type, unset_aggregate_offset)
                                                                   : build_zero_cst(type));
  } else if (is_small && is_gimple_reg_type(type)) {
    tree value = make_ssa_name(TYPE_MAIN_VARIANT(type));
    const bool is_scalar = tree_to_uhwi(size) <= unset_aggregate_offset;
    insert_before(at, gimple_build_assign(value, pattern_as(type, is_scalar ? 0 : unset_aggregate_offset)));
    replacement = gimple_build_assign(target, value);
  } else if (is_small) {
    replacement = gimple_build_assign(target, pattern_as(type, unset_aggregate_offset));
  } else {
    mark_addressable(target);
    replacement = call_of_fill(force_gimple_operand_gsi(&at, build_fold_addr_expr(unshare_expr(target)), true,
                                                        NULL_TREE, true, GSI_SAME_STMT),
                               size);
  }
  if (TREE_CODE(target) != SSA_NAME) gimple_move_vops(replacement, mark);
  gimple_call_set_lhs(mark, NULL_TREE);
  gsi_replace(&at, replacement, false);
}

void fill_after_alloca(gimple_stmt_iterator& at, gcall* call) {
  if (gimple_call_lhs(call) == NULL_TREE || gimple_call_alloca_for_var_p(call) || stmt_ends_bb_p(call))
    return;
  gimple* filling = call_of_fill(gimple_call_lhs(call), gimple_call_arg(call, 0));
  gimple_set_location(filling, gimple_location(call));
  gsi_insert_after(&at, filling, GSI_NEW_STMT);
}

template <class Visitor>
void for_each_statement(function* body, Visitor visit) {
  basic_block block = nullptr;
  FOR_EACH_BB_FN(block, body) {
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
      visit(at, gsi_stmt(at));
  }
}

constexpr pass_data unset_description{
    GIMPLE_PASS, "shmcheck_unset", OPTGROUP_NONE, TV_NONE, PROP_ssa | PROP_cfg, 0, 0, 0, TODO_update_ssa};

class UnsetPass : public gimple_opt_pass {
 public:
  UnsetPass(bool optimised, bool follows_sanitizer)
      : gimple_opt_pass(unset_description, g), optimised_(optimised), follows_sanitizer_(follows_sanitizer) {}

  opt_pass* clone() override { return new UnsetPass(optimised_, follows_sanitizer_); }
  bool gate(function* /*body*/) override { return optimised_ == (optimize != 0); }

  unsigned execute(function* body) override {
    if (!follows_sanitizer_) {
      for_each_statement(body, [](gimple_stmt_iterator&, gimple* statement) {
        if (is_declaration_mark(statement)) join_with_stores(as_a<gcall*>(statement));
      });
      return 0;
    }
    for_each_statement(body, [](gimple_stmt_iterator& at, gimple* statement) {
      if (gimple_assign_single_p(statement) && !gimple_clobber_p(statement))
        check_access(at, as_a<gassign*>(statement));
    });
    gsi_commit_edge_inserts();
    for_each_statement(body, [](gimple_stmt_iterator& at, gimple* statement) {
      if (is_declaration_mark(statement)) fill(at, as_a<gcall*>(statement));
      if (fills_locals && gimple_alloca_call_p(statement)) fill_after_alloca(at, as_a<gcall*>(statement));
    });
    mark_virtual_operands_for_renaming(body);
    return 0;
  }

 private:
  bool optimised_;
  bool follows_sanitizer_;
};

}  // namespace

void register_unset_passes(const char* plugin_name) {
  // The other kind, `pattern`, would also clear the padding.
  fills_locals = flag_auto_var_init == AUTO_INIT_UNINITIALIZED;
  if (fills_locals) {
    flag_auto_var_init = AUTO_INIT_ZERO;
    register_needless_marks_pass(plugin_name);
  }
  register_callback(plugin_name, PLUGIN_REGISTER_GGC_ROOTS, nullptr, const_cast<ggc_root_tab*>(roots));
  constexpr int every_instance = 0;
  for (const bool optimised : {false, true}) {
    for (const bool follows : {false, true}) {
      register_pass_info pass{new UnsetPass(optimised, follows), optimised ? "tsan" : "tsan0", every_instance,
                              follows ? PASS_POS_INSERT_AFTER : PASS_POS_INSERT_BEFORE};
      register_callback(plugin_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &pass);
    }
  }
}
