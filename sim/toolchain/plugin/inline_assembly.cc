#include "inline_assembly.hpp"

#include "unseen.hpp"

namespace {

namespace plan = shmcheck::sim::assembly;

/// Each is a list of a constraint and an expression. Outputs come first.
std::vector<tree> operands_of(const gasm* assembly) {
  std::vector<tree> operands;
  for (unsigned index = 0; index < gimple_asm_noutputs(assembly); ++index)
    operands.push_back(gimple_asm_output_op(assembly, index));
  for (unsigned index = 0; index < gimple_asm_ninputs(assembly); ++index)
    operands.push_back(gimple_asm_input_op(assembly, index));
  return operands;
}

plan::Statement statement_of(const gasm* assembly) {
  plan::Statement statement{.text = gimple_asm_string(assembly),
                            .is_volatile = gimple_asm_volatile_p(assembly),
                            .clobbers_memory = gimple_asm_clobbers_memory_p(assembly)};
  for (tree operand : operands_of(assembly)) {
    std::string constraint = TREE_STRING_POINTER(TREE_VALUE(TREE_PURPOSE(operand)));
    constraint.erase(0, constraint.find_first_not_of("=+&%"));
    tree expression = TREE_VALUE(operand);
    tree type = TREE_TYPE(expression);
    const bool is_output = statement.operands.size() < gimple_asm_noutputs(assembly);
    const bool is_word = INTEGRAL_TYPE_P(type) || POINTER_TYPE_P(type);
    statement.operands.push_back(
        {.constraint = constraint,
         .is_output = is_output,
         .is_memory = constraint.find_first_not_of("moV") == std::string::npos,
         .leads_to_shared_memory =
             (!is_output || TREE_CODE(expression) != SSA_NAME) && leads_to_memory(expression),
         .bytes = is_word ? static_cast<int>(int_size_in_bytes(type)) : 0});
  }
  return statement;
}

tree order_constant(int order) { return build_int_cst(integer_type_node, order); }

gcall* fence_call(int order) {
  return gimple_build_call(builtin_decl_explicit(BUILT_IN_ATOMIC_THREAD_FENCE), 1, order_constant(order));
}

tree built_in_for(plan::Operation operation, int bytes) {
  // In the order of `Operation`. Those for larger sizes follow each.
  constexpr built_in_function for_a_byte[] = {
      BUILT_IN_ATOMIC_LOAD_1,      BUILT_IN_ATOMIC_STORE_1,
      BUILT_IN_ATOMIC_EXCHANGE_1,  BUILT_IN_SYNC_VAL_COMPARE_AND_SWAP_1,
      BUILT_IN_ATOMIC_FETCH_ADD_1, BUILT_IN_ATOMIC_FETCH_SUB_1,
      BUILT_IN_ATOMIC_FETCH_AND_1, BUILT_IN_ATOMIC_FETCH_OR_1,
      BUILT_IN_ATOMIC_FETCH_XOR_1};
  return builtin_decl_explicit(
      static_cast<built_in_function>(for_a_byte[static_cast<int>(operation)] + exact_log2(bytes)));
}

tree word_type(int bytes) { return TREE_TYPE(TREE_TYPE(built_in_for(plan::Operation::Load, bytes))); }

tree upper_half(tree value) {
  tree wide = word_type(plan::wide_bytes);
  return fold_build2(RSHIFT_EXPR, wide, fold_convert(wide, value), bitsize_int(64));
}

/// Inserts statements before an `asm` statement.
class AtomicBuilder {
 public:
  AtomicBuilder(gimple_stmt_iterator& at, const gasm* assembly, const plan::Statement& statement)
      : at_(at), operands_(operands_of(assembly)), statement_(statement) {}

  /// Returns the new template's further inputs.
  std::vector<tree> insert(const plan::Rewrite& rewrite) {
    using enum plan::Operation;
    if (rewrite.operation == Fence)
      return insert_before(at_, fence_call(__ATOMIC_SEQ_CST)), std::vector<tree>();
    if (rewrite.operation == ReadClock) return {read_clock()};
    tree type = word_type(rewrite.bytes);
    tree function = built_in_for(rewrite.operation, rewrite.bytes);
    tree address = computed(ptr_type_node, expression_of(rewrite.address));
    tree expected = computed(type, joined(rewrite.expected, rewrite.bytes));
    tree found = computed(type, joined(rewrite.value, rewrite.bytes));
    if (rewrite.selects_bit) select_bit(rewrite, address, found);
    tree order = order_constant(rewrite.order);
    gcall* call = rewrite.operation == Load ? gimple_build_call(function, 2, address, order)
                  : rewrite.operation == CompareExchange
                      ? gimple_build_call(function, 3, address, expected, found)
                      : gimple_build_call(function, 3, address, found, order);
    if (rewrite.operation != Store) gimple_call_set_lhs(call, found = make_ssa_name(type));

    if (rewrite.order == __ATOMIC_SEQ_CST) insert_before(at_, fence_call(__ATOMIC_SEQ_CST));
    insert_before(at_, call);
    if (rewrite.order == __ATOMIC_SEQ_CST) insert_before(at_, fence_call(__ATOMIC_SEQ_CST));
    if (rewrite.bytes != plan::wide_bytes) return {found};
    return {computed(uint64_type_node, fold_build2(NE_EXPR, boolean_type_node, found, expected)),
            computed(uint64_type_node, found), computed(uint64_type_node, upper_half(found))};
  }

 private:
  tree read_clock() {
    tree hook = build_fn_decl(plan::cycles_hook, build_function_type_list(uint64_type_node, NULL_TREE));
    gcall* call = gimple_build_call(hook, 0);
    tree cycles = make_ssa_name(uint64_type_node);
    gimple_call_set_lhs(call, cycles);
    insert_before(at_, call);
    return cycles;
  }

  void select_bit(const plan::Rewrite& rewrite, tree& address, tree& value) {
    tree type = TREE_TYPE(value);
    const int bits = BITS_PER_UNIT * rewrite.bytes;
    tree number = fold_convert(ssizetype, fold_convert(signed_type_for(type), value));
    tree words = fold_build2(RSHIFT_EXPR, ssizetype, number, bitsize_int(exact_log2(bits)));
    tree distance = fold_build2(MULT_EXPR, ssizetype, words, ssize_int(rewrite.bytes));
    address = computed(ptr_type_node, fold_build_pointer_plus(address, distance));
    tree place = fold_build2(BIT_AND_EXPR, type, value, build_int_cst(type, bits - 1));
    tree mask = fold_build2(LSHIFT_EXPR, type, build_one_cst(type), place);
    value = computed(
        type, rewrite.operation == plan::Operation::And ? fold_build1(BIT_NOT_EXPR, type, mask) : mask);
  }

  tree computed(tree type, tree value) {
    return force_gimple_operand_gsi(&at_, fold_convert(type, value), true, NULL_TREE, true, GSI_SAME_STMT);
  }

  [[nodiscard]] tree expression_of(const plan::Value& value) const {
    tree result = build_int_cst(long_integer_type_node, value.offset);
    if (value.operand) {
      result = unshare_expr(TREE_VALUE(operands_[*value.operand]));
      if (statement_.operands[*value.operand].is_memory) result = build_fold_addr_expr(result);
      if (value.is_upper_half) result = upper_half(result);
      if (value.offset != 0)
        result = fold_build_pointer_plus_hwi(fold_convert(ptr_type_node, result), value.offset);
    }
    if (!value.is_loaded) return result;
    // An offset of this type lets the load alias anything.
    return build2(MEM_REF, uint64_type_node, fold_convert(ptr_type_node, result),
                  build_int_cst(build_pointer_type(char_type_node), 0));
  }

  [[nodiscard]] tree joined(const plan::Halves& halves, int bytes) const {
    if (bytes != plan::wide_bytes) return expression_of(halves.lower);
    tree wide = word_type(bytes);
    const auto widened = [&](const plan::Value& half) {
      return fold_convert(wide, fold_convert(uint64_type_node, expression_of(half)));
    };
    return fold_build2(BIT_IOR_EXPR, wide,
                       fold_build2(LSHIFT_EXPR, wide, widened(halves.upper), bitsize_int(64)),
                       widened(halves.lower));
  }

  gimple_stmt_iterator& at_;
  std::vector<tree> operands_;
  const plan::Statement& statement_;
};

tree string_of(const char* text) { return build_string(static_cast<unsigned>(strlen(text)) + 1, text); }

/// `values` become inputs in registers after the last, so no number changes.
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

/// A result such as `"+a"(expected[0])` goes to a temporary, and from there by an assignment, which has a
/// hook.
void assign_results(gimple_stmt_iterator& at, gasm* assembly, const plan::Statement& statement) {
  for (unsigned index = 0; index < gimple_asm_noutputs(assembly); ++index) {
    tree place = TREE_VALUE(gimple_asm_output_op(assembly, index));
    if (!is_reachable(place) || statement.operands[index].is_memory || !is_gimple_reg_type(TREE_TYPE(place)))
      continue;
    tree result = make_ssa_name(TYPE_MAIN_VARIANT(TREE_TYPE(place)), assembly);
    TREE_VALUE(gimple_asm_output_op(assembly, index)) = result;
    gassign* store = gimple_build_assign(place, result);
    gimple_set_location(store, gimple_location(assembly));
    gsi_insert_after(&at, store, GSI_SAME_STMT);
  }
  update_stmt(assembly);
}

}  // namespace

void rewrite_assembly(gimple_stmt_iterator& at, gasm* assembly, bool has_x86_barriers) {
  const plan::Statement statement = statement_of(assembly);
  if (has_x86_barriers && statement.clobbers_memory && statement.is_blank())
    insert_before(at, fence_call(__ATOMIC_ACQ_REL));
  const bool is_plain = gimple_asm_nlabels(assembly) == 0 && ASSEMBLER_DIALECT == ASM_ATT;
  if (const auto rewrite = is_plain ? plan::rewrite_as_atomic(statement) : std::nullopt) {
    const std::vector<tree> inputs = AtomicBuilder(at, assembly, statement).insert(*rewrite);
    assign_results(at, replace_assembly(at, rewrite->text, inputs), statement);
  } else if (statement.may_access_shared_memory()) {
    note_as_unseen(assembly);
  }
}
