#include "atomic_assembly.hpp"

#include "asm_statement.hpp"
#include "wide_exchange.hpp"

namespace {

using Form = AsmOperand::Form;

/// The one for a byte; those for 2, 4 and 8 bytes follow it.
built_in_function built_in_for(const std::string& mnemonic) {
  if (mnemonic == "xchg") return BUILT_IN_ATOMIC_EXCHANGE_1;
  if (mnemonic == "cmpxchg") return BUILT_IN_SYNC_VAL_COMPARE_AND_SWAP_1;
  if (mnemonic == "sub" || mnemonic == "dec") return BUILT_IN_ATOMIC_FETCH_SUB_1;
  if (mnemonic == "and") return BUILT_IN_ATOMIC_FETCH_AND_1;
  if (mnemonic == "or") return BUILT_IN_ATOMIC_FETCH_OR_1;
  return mnemonic == "xor" ? BUILT_IN_ATOMIC_FETCH_XOR_1 : BUILT_IN_ATOMIC_FETCH_ADD_1;
}

struct Access {
  /// Of its bytes: 0 to 3.
  int logarithm = 0;
  tree address = NULL_TREE;
  /// None for a load.
  tree value = NULL_TREE;
  /// For `cmpxchg`.
  tree expected = NULL_TREE;
};

/// None if a value cannot be known before the statement runs.
std::optional<Access> access_of(const AtomicInstruction& instruction, const Operands& operands) {
  const bool loads = instruction.mnemonic == "mov" && operands.is_memory(*instruction.source);
  const AsmOperand& memory = loads ? *instruction.source : instruction.target;
  const std::optional<AsmOperand> other = loads ? instruction.target : instruction.source;
  if (!operands.is_memory(memory) || (other && operands.is_memory(*other))) return std::nullopt;
  tree word = memory.form == Form::Numbered ? operands.expression(memory.number) : NULL_TREE;
  if (operands.writes_besides(word)) return std::nullopt;

  Access access{.address = word != NULL_TREE ? build_fold_addr_expr(unshare_expr(word))
                                             : operands.value_on_entry(memory.number)};
  const bool is_register = other && other->form == Form::Numbered;
  if (!loads) {
    access.value = is_register ? operands.value_on_entry(other->number)
                               : build_int_cst(long_integer_type_node, other ? other->number : 1);
  }
  HOST_WIDE_INT bytes = instruction.bytes;
  if (bytes == 0 && is_register)
    bytes =
        other->bytes != 0 ? other->bytes : int_size_in_bytes(TREE_TYPE(operands.expression(other->number)));
  access.logarithm = exact_log2(bytes);
  if (instruction.mnemonic == "cmpxchg") {
    access.expected = operands.register_on_entry("a");
    if (access.expected == NULL_TREE) return std::nullopt;
  }
  const bool is_known = access.address != NULL_TREE && (loads || access.value != NULL_TREE);
  return is_known && access.logarithm >= 0 && access.logarithm <= 3 ? std::optional(access) : std::nullopt;
}

/// Returns the value that it finds; for a store, any.
tree insert_access(gimple_stmt_iterator& at, const std::string& mnemonic, const Access& access,
                   bool is_barrier) {
  const auto sized = [&](built_in_function first) {
    return builtin_decl_explicit(static_cast<built_in_function>(first + access.logarithm));
  };
  tree type = TREE_TYPE(TREE_TYPE(sized(BUILT_IN_ATOMIC_LOAD_1)));
  const auto as = [&at](tree wanted, tree value) {
    return force_gimple_operand_gsi(&at, fold_convert(wanted, value), true, NULL_TREE, true, GSI_SAME_STMT);
  };
  const auto result_of = [&](gcall* call) {
    gimple_call_set_lhs(call, make_ssa_name(type));
    insert_before(at, call);
    return gimple_call_lhs(call);
  };
  tree address = as(ptr_type_node, access.address);
  const int order_on_x86 = access.value == NULL_TREE ? __ATOMIC_ACQUIRE : __ATOMIC_RELEASE;
  const int order_of_move = is_barrier ? order_on_x86 : __ATOMIC_RELAXED;
  tree order = order_constant(mnemonic == "mov" ? order_of_move : __ATOMIC_SEQ_CST);
  if (access.value == NULL_TREE)
    return result_of(gimple_build_call(sized(BUILT_IN_ATOMIC_LOAD_1), 2, address, order));
  tree value = as(type, access.value);
  if (mnemonic == "mov") {
    insert_before(at, gimple_build_call(sized(BUILT_IN_ATOMIC_STORE_1), 3, address, value, order));
    return value;
  }
  tree update = sized(built_in_for(mnemonic));
  insert_before(at, fence_call(__ATOMIC_SEQ_CST));
  tree old = result_of(access.expected != NULL_TREE
                           ? gimple_build_call(update, 3, address, as(type, access.expected), value)
                           : gimple_build_call(update, 3, address, value, order));
  insert_before(at, fence_call(__ATOMIC_SEQ_CST));
  return old;
}

/// The template with r11 in place of its memory. The old value is operand `number`.
std::string on_register(const AtomicInstruction& instruction, const Access& access,
                        const std::string& number) {
  constexpr const char* registers[] = {"%%r11b", "%%r11w", "%%r11d", "%%r11"};
  const std::string scratch = registers[access.logarithm];
  const std::string operands = access.value == NULL_TREE
                                   ? scratch + ", " + instruction.target.text
                                   : (instruction.source ? instruction.source->text + ", " : "") + scratch;
  return "mov %" + number + ", " + scratch + "; " + instruction.mnemonic + " " + operands + instruction.rest;
}

}  // namespace

bool make_atomic(gimple_stmt_iterator& at, gasm* assembly, bool has_x86_barriers) {
  const bool is_barrier = has_x86_barriers && gimple_asm_clobbers_memory_p(assembly);
  if (is_barrier && is_blank(assembly)) insert_before(at, fence_call(__ATOMIC_ACQ_REL));
  if (gimple_asm_input_p(assembly) || gimple_asm_nlabels(assembly) != 0 || ASSEMBLER_DIALECT != ASM_ATT)
    return false;
  if (make_wide_exchange(at, assembly)) return true;
  std::optional<AtomicInstruction> instruction = read_atomic_instruction(gimple_asm_string(assembly));
  const Operands operands(assembly);
  if (!instruction || !operands.has(instruction->target)) return false;
  if (instruction->mnemonic == "mov" && !gimple_asm_volatile_p(assembly)) return false;
  if (std::optional<AsmOperand>& source = instruction->source) {
    if (!operands.has(*source)) return false;
    if (instruction->mnemonic == "xchg" && operands.is_memory(*source))
      std::swap(*source, instruction->target);
  }
  const std::optional<Access> access = access_of(*instruction, operands);
  if (!access) return false;
  tree old = insert_access(at, instruction->mnemonic, *access, is_barrier);
  replace_assembly(at, on_register(*instruction, *access, std::to_string(operands.size())), {old});
  return true;
}
