// A GCC pass that runs just before the thread sanitizer's. That one hooks only plain assignments, so
// this one turns every other access into assignments.
#include "gcc.hpp"
#include "inline_assembly.hpp"
#include "own_frames.hpp"
#include "unseen.hpp"
#include "unset.hpp"
// It needs the others.
#include <plugin-version.h>

/// GCC loads no plugin that lacks this symbol.
int plugin_is_GPL_compatible;

namespace {

bool is_result_in_memory(tree base) {
  return TREE_CODE(base) == RESULT_DECL && !DECL_BY_REFERENCE(base) &&
         aggregate_value_p(base, current_function_decl) != 0;
}

/// Whether a temporary can stand in for `operand`, and there is a reason for one.
bool wants_temporary(tree operand) {
  tree type = TREE_TYPE(operand);
  return is_reachable(operand) && !TREE_ADDRESSABLE(type) && !is_empty_type(type) &&
         int_size_in_bytes(type) > 0;
}

tree temporary_for(tree operand) {
  tree type = TYPE_MAIN_VARIANT(TREE_TYPE(operand));
  return is_gimple_reg_type(type) ? make_ssa_name(type) : create_tmp_var(type);
}

gassign* assignment_at(const gimple* place, tree to, tree from) {
  gassign* assignment = gimple_build_assign(to, from);
  gimple_set_location(assignment, gimple_location(place));
  return assignment;
}

/// The `type` that lies `offset` bytes into `object`, through a pointer that hides which object it is.
tree through_pointer(gimple_stmt_iterator& at, tree object, tree type, HOST_WIDE_INT offset = 0) {
  mark_addressable(object);
  tree address = force_gimple_operand_gsi(&at, build_fold_addr_expr(unshare_expr(object)), true, NULL_TREE,
                                          true, GSI_SAME_STMT);
  tree pointer = make_ssa_name(TREE_TYPE(address));
  insert_before(at, gimple_build_assign(pointer, address));
  // An offset of this type lets the access alias anything.
  return build2(MEM_REF, type, pointer, build_int_cst(build_pointer_type(char_type_node), offset));
}

// ---- Calls and results

/// `f(*p)` becomes `t = *p; f(t)`.
void copy_arguments(gimple_stmt_iterator& at, gcall* call) {
  for (unsigned index = 0; index < gimple_call_num_args(call); ++index) {
    tree argument = gimple_call_arg(call, index);
    if (!wants_temporary(argument)) continue;
    tree copy = temporary_for(argument);
    insert_before(at, gimple_build_assign(copy, argument));
    gimple_call_set_arg(call, index, copy);
  }
}

/// `*p = f()` becomes `t = f(); *p = t`, unless `f` builds its result in place and so has the hooks.
void copy_result(gimple_stmt_iterator& at, gcall* call) {
  tree target = gimple_call_lhs(call);
  if (target == NULL_TREE) return;
  if (gimple_call_return_slot_opt_p(call) &&
      aggregate_value_p(TREE_TYPE(target), gimple_call_fntype(call)) != 0)
    return;
  if (!wants_temporary(target)) return;
  edge onward = stmt_ends_bb_p(call) ? find_fallthru_edge(gimple_bb(call)->succs) : nullptr;
  if (stmt_ends_bb_p(call) && onward == nullptr) return;

  tree copy = temporary_for(target);
  gimple_call_set_lhs(call, copy);
  gassign* store = assignment_at(call, target, copy);
  if (onward != nullptr) {
    gsi_insert_on_edge(onward, store);
  } else {
    gsi_insert_after(&at, store, GSI_SAME_STMT);
  }
}

/// The sanitizer takes a function's result for a private variable, but the caller chooses where it is.
void expose_result(gimple_stmt_iterator& at, tree* operand) {
  while (handled_component_p(*operand)) operand = &TREE_OPERAND(*operand, 0);
  tree base = get_base_address(*operand);
  if (is_result_in_memory(base)) *operand = through_pointer(at, *operand, TREE_TYPE(*operand));
}

/// OpenMP's atomics and reductions of reals use an internal form of the compare-exchange, which the sanitizer
/// overlooks. Its result is a pair of the value found and the success.
void expose_compare_exchange(gimple_stmt_iterator& at, gcall* call) {
  constexpr unsigned size_bits = 0xff;
  const auto argument = [&](unsigned index) { return gimple_call_arg(call, index); };
  const int hook =
      BUILT_IN_TSAN_ATOMIC8_COMPARE_EXCHANGE_STRONG + exact_log2(tree_to_uhwi(argument(3)) & size_bits);
  tree type = TREE_TYPE(argument(1));
  tree expected = create_tmp_var(type);
  mark_addressable(expected);
  tree has_succeeded = make_ssa_name(boolean_type_node);
  tree found = make_ssa_name(type);
  gcall* exchange =
      gimple_build_call(builtin_decl_implicit(static_cast<built_in_function>(hook)), 5, argument(0),
                        build_fold_addr_expr(expected), argument(2), argument(4), argument(5));
  gimple_call_set_lhs(exchange, has_succeeded);
  gimple_seq steps = gimple_build_assign(expected, argument(1));
  gimple_seq_add_stmt(&steps, exchange);
  gimple_seq_add_stmt(&steps, gimple_build_assign(found, expected));
  tree success = gimple_convert(&steps, type, has_succeeded);
  insert_before(at, steps);
  tree pair = gimple_call_lhs(call);
  unlink_stmt_vdef(call);
  gsi_replace(
      &at, pair == NULL_TREE ? gimple_build_nop() : gimple_build_assign(pair, COMPLEX_EXPR, found, success),
      true);
}

// ---- Bit-fields

/// GCC merges `p->a == 1 && p->c == 2` into one masked load, which covers `p->b` too and would race
/// with it. This loads only the bytes that the mask keeps.
void narrow_merged_load(gimple_stmt_iterator& at, gassign* load) {
  tree bits = gimple_assign_rhs1(load);
  tree value = gimple_assign_lhs(load);
  tree type = TREE_TYPE(value);
  use_operand_p use = nullptr;
  gimple* user = nullptr;
  const bool is_part = TREE_CODE(bits) == BIT_FIELD_REF;
  if ((!is_part && TREE_CODE(bits) != VIEW_CONVERT_EXPR) || !is_reachable(bits)) return;
  if (TREE_CODE(value) != SSA_NAME || !single_imm_use(value, &use, &user)) return;
  if (!is_gimple_assign(user) || gimple_assign_rhs_code(user) != BIT_AND_EXPR) return;
  const HOST_WIDE_INT first_bit = is_part ? tree_to_shwi(TREE_OPERAND(bits, 2)) : 0;
  if (!tree_fits_uhwi_p(gimple_assign_rhs2(user)) || first_bit % BITS_PER_UNIT != 0) return;

  tree kept = build_zero_cst(type);
  unsigned HOST_WIDE_INT mask = tree_to_uhwi(gimple_assign_rhs2(user));
  for (int shift = 0; mask != 0; shift += BITS_PER_UNIT, mask >>= BITS_PER_UNIT) {
    if ((mask & 0xff) == 0) continue;
    tree byte = make_ssa_name(unsigned_char_type_node);
    gimple_seq steps = gimple_build_assign(byte, through_pointer(at, TREE_OPERAND(bits, 0), TREE_TYPE(byte),
                                                                 (first_bit + shift) / BITS_PER_UNIT));
    tree placed =
        gimple_build(&steps, LSHIFT_EXPR, type, gimple_convert(&steps, type, byte), bitsize_int(shift));
    kept = gimple_build(&steps, BIT_IOR_EXPR, type, kept, placed);
    insert_before(at, steps);
  }
  gimple_assign_set_rhs_from_tree(&at, kept);
}

/// The sanitizer hooks a bit-field as the word that holds it, but forgets that it is volatile. This
/// loads and stores that word.
void widen_volatile_bit_field(gimple_stmt_iterator& at, gassign* access) {
  const bool stores = gimple_store_p(access);
  tree bits = stores ? gimple_assign_lhs(access) : gimple_assign_rhs1(access);
  if (TREE_CODE(bits) != COMPONENT_REF || !TREE_THIS_VOLATILE(bits) || REF_REVERSE_STORAGE_ORDER(bits))
    return;
  tree field = TREE_OPERAND(bits, 1);
  tree holder = DECL_BIT_FIELD_TYPE(field) != NULL_TREE ? DECL_BIT_FIELD_REPRESENTATIVE(field) : NULL_TREE;
  if (holder == NULL_TREE || !INTEGRAL_TYPE_P(TREE_TYPE(holder)) || !is_reachable(bits)) return;
  if (!tree_fits_shwi_p(bit_position(field)) || reverse_storage_order_for_component_p(bits)) return;

  tree type = TREE_TYPE(holder);
  tree word = build3(COMPONENT_REF, type, TREE_OPERAND(bits, 0), holder, NULL_TREE);
  TREE_THIS_VOLATILE(word) = 1;
  tree before = make_ssa_name(type);
  tree position = bitsize_int(int_bit_position(field) - int_bit_position(holder));
  gimple_seq steps = gimple_build_assign(before, unshare_expr(word));
  if (stores) {
    tree after = make_ssa_name(type);
    tree value = gimple_convert(&steps, TREE_TYPE(bits), gimple_assign_rhs1(access));
    gimple_seq_add_stmt(&steps, gimple_build_assign(after, BIT_INSERT_EXPR, before, value, position));
    gimple_assign_set_lhs(access, word);
    gimple_assign_set_rhs1(access, after);
    gimple_assign_set_rhs_code(access, SSA_NAME);
    insert_before(at, steps);
  } else {
    tree shifted = gimple_build(&steps, RSHIFT_EXPR, type, before, position);
    tree value = gimple_convert(&steps, TREE_TYPE(bits), shifted);
    insert_before(at, steps);
    gimple_assign_set_rhs_from_tree(&at, value);
  }
}

// ---- The pass

bool has_x86_barriers = false;

void rewrite(gimple_stmt_iterator& at) {
  gimple* statement = gsi_stmt(at);
  if (auto* assembly = dyn_cast<gasm*>(statement)) {
    rewrite_assembly(at, assembly, has_x86_barriers);
  } else if (auto* call = dyn_cast<gcall*>(statement)) {
    if (gimple_call_internal_p(call, IFN_ATOMIC_COMPARE_EXCHANGE)) return expose_compare_exchange(at, call);
    note_if_unseen(call);
    if (gimple_call_internal_p(call)) return;
    if (gimple_call_lhs(call) != NULL_TREE && !gimple_call_return_slot_opt_p(call))
      expose_result(at, gimple_call_lhs_ptr(call));
    copy_arguments(at, call);
    copy_result(at, call);
    update_stmt(call);
  } else if (gimple_assign_single_p(statement) && !gimple_clobber_p(statement)) {
    auto* assignment = as_a<gassign*>(statement);
    expose_result(at, gimple_assign_lhs_ptr(assignment));
    if (gimple_has_volatile_ops(assignment)) {
      widen_volatile_bit_field(at, assignment);
    } else {
      narrow_merged_load(at, assignment);
    }
    update_stmt(gsi_stmt(at));
  }
}

constexpr pass_data description{GIMPLE_PASS, "shmcheck", OPTGROUP_NONE,  TV_NONE, PROP_ssa | PROP_cfg, 0,
                                0,           0,          TODO_update_ssa};

class ExposeAccesses : public gimple_opt_pass {
 public:
  /// GCC has one sanitizer pass for code that it optimises and one for the rest.
  explicit ExposeAccesses(bool optimised) : gimple_opt_pass(description, g), optimised_(optimised) {}

  opt_pass* clone() override { return new ExposeAccesses(optimised_); }
  bool gate(function* /*body*/) override { return optimised_ == (optimize != 0); }

  unsigned execute(function* body) override {
    basic_block block = nullptr;
    FOR_EACH_BB_FN(block, body) {
      for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) rewrite(at);
    }
    gsi_commit_edge_inserts();
    mark_virtual_operands_for_renaming(body);
    return 0;
  }

 private:
  bool optimised_;
};

}  // namespace

int plugin_init(plugin_name_args* plugin, plugin_gcc_version* version) {
  // GCC's own check also compares how it was configured, which moving an installation can change. The
  // command has chosen this plugin by all of that.
  if (std::string_view(version->basever) != gcc_version.basever) return 1;
  // Its only argument.
  has_x86_barriers = plugin->argc != 0;
  constexpr int every_instance = 0;
  for (const bool optimised : {false, true}) {
    register_pass_info pass{new ExposeAccesses(optimised), optimised ? "tsan" : "tsan0", every_instance,
                            PASS_POS_INSERT_BEFORE};
    register_callback(plugin->base_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &pass);
  }
  register_own_frames_pass(plugin->base_name);
  register_unset_passes(plugin->base_name);
  register_callback(plugin->base_name, PLUGIN_FINISH_UNIT, write_unseen_places, nullptr);
  return 0;
}
