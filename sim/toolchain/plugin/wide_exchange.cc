// The instruction compares rdx:rax with memory. If they are equal it stores rcx:rbx, and otherwise it loads
// rdx:rax.
#include "wide_exchange.hpp"

#include "asm_statement.hpp"

namespace {

enum Half : std::uint8_t { Rax, Rbx, Rcx, Rdx };

/// `%%rax` or `%%eax`, and so on.
std::optional<Half> half_named(std::string_view word) {
  const bool fits = word.size() == 5 && (word.starts_with("%%r") || word.starts_with("%%e")) &&
                    word[3] >= 'a' && word[3] <= 'd' && word[4] == 'x';
  return fits ? std::optional(static_cast<Half>(word[3] - 'a')) : std::nullopt;
}

tree wide_type() { return TREE_TYPE(TREE_TYPE(builtin_decl_explicit(BUILT_IN_ATOMIC_LOAD_16))); }
tree as_half(tree value) { return fold_convert(uint64_type_node, value); }

tree upper_half(tree value) {
  return as_half(fold_build2(RSHIFT_EXPR, wide_type(), fold_convert(wide_type(), value), bitsize_int(64)));
}

/// The address that `%0`, `8(%1)` or `(%%rsi)` stands for; null if it is not known.
tree address_of(std::string_view word, const Operands& operands) {
  const std::size_t open = word.find('(');
  const std::optional<AsmOperand> operand =
      read_operand(open == std::string_view::npos ? word : word.substr(open));
  if (operand && (!operands.has(*operand) || !operands.is_memory(*operand))) return NULL_TREE;
  if (open == std::string_view::npos)
    return operand ? build_fold_addr_expr(unshare_expr(operands.expression(operand->number))) : NULL_TREE;
  const std::string_view base = word.substr(open);
  tree pointer = operand             ? operands.value_on_entry(operand->number)
                 : base == "(%%rsi)" ? operands.register_on_entry("S")
                 : base == "(%%rdi)" ? operands.register_on_entry("D")
                                     : NULL_TREE;
  const std::optional<AsmOperand> offset =
      read_operand("$" + std::string(open == 0 ? "0" : word.substr(0, open)));
  if (pointer == NULL_TREE || !offset) return NULL_TREE;
  return fold_build_pointer_plus_hwi(fold_convert(ptr_type_node, pointer), offset->number);
}

/// What the four registers hold when the instruction is reached.
class Halves {
 public:
  explicit Halves(const Operands& operands) : operands_(operands) {
    for (const Half half : {Rax, Rbx, Rcx, Rdx}) {
      tree value = operands.register_on_entry(std::string(1, static_cast<char>('a' + half)));
      contents_[half] = {value == NULL_TREE ? NULL_TREE : as_half(value), half};
    }
    if (tree both = operands.register_on_entry("A");
        both != NULL_TREE && TYPE_PRECISION(TREE_TYPE(both)) == 128) {
      contents_[Rax].value = as_half(both);
      contents_[Rdx].value = upper_half(both);
    }
  }

  /// False unless the statement only sets one of them.
  bool follow(const std::vector<std::string_view>& words) {
    const std::optional<Half> target = words.size() == 3 ? half_named(words[2]) : std::nullopt;
    if (!target) return false;
    Content& content = contents_[*target];
    if (words[0].starts_with("xor") && words[1] == words[2]) {
      content.value = build_zero_cst(uint64_type_node);
      return true;
    }
    if ((words[0] != "mov" && words[0] != "movq") || !words[2].starts_with("%%r")) return false;
    if (const std::optional<Half> source = half_named(words[1])) {
      content = contents_[*source];
      return true;
    }
    content.value = value_of(words[1]);
    return content.value != NULL_TREE;
  }

  /// Null if either is not known.
  [[nodiscard]] tree joined(Half upper, Half lower) const {
    if (contents_[upper].value == NULL_TREE || contents_[lower].value == NULL_TREE) return NULL_TREE;
    const auto widened = [&](Half half) {
      return fold_convert(wide_type(), unshare_expr(contents_[half].value));
    };
    return fold_build2(BIT_IOR_EXPR, wide_type(),
                       fold_build2(LSHIFT_EXPR, wide_type(), widened(upper), bitsize_int(64)),
                       widened(lower));
  }

  /// The way to load 16 bytes at once: whatever the registers hold is both expected and desired.
  [[nodiscard]] bool only_load() const {
    return are_equally_unknown(Rax, Rbx) && are_equally_unknown(Rdx, Rcx);
  }

 private:
  struct Content {
    /// If it is null, the content is whatever `origin` held before the statement.
    tree value;
    Half origin;
  };

  [[nodiscard]] bool are_equally_unknown(Half one, Half other) const {
    return contents_[one].value == NULL_TREE && contents_[other].value == NULL_TREE &&
           contents_[one].origin == contents_[other].origin;
  }

  [[nodiscard]] tree value_of(std::string_view word) const {
    if (tree address = address_of(word, operands_)) {
      // An offset of this type lets the load alias anything.
      return build2(MEM_REF, uint64_type_node, fold_convert(ptr_type_node, address),
                    build_int_cst(build_pointer_type(char_type_node), 0));
    }
    const std::optional<AsmOperand> operand = read_operand(word);
    if (!operand || !operands_.has(*operand) || operands_.is_memory(*operand)) return NULL_TREE;
    if (operand->form == AsmOperand::Form::Constant) return build_int_cst(uint64_type_node, operand->number);
    tree value = operands_.value_on_entry(operand->number);
    return value == NULL_TREE ? NULL_TREE : as_half(value);
  }

  const Operands& operands_;
  Content contents_[4];
};

bool is_memory_only(const Operands& operands, std::size_t number) {
  return operands.is_memory({.form = AsmOperand::Form::Numbered, .number = static_cast<long>(number)});
}

/// Whether `rest` would touch memory that others can reach, without a hook.
bool has_unseen_access(const std::string& rest, const Operands& operands) {
  for (std::size_t number = 0; number < operands.size(); ++number) {
    const bool is_named = rest.find("%" + std::to_string(number)) != std::string::npos ||
                          rest.find("%b" + std::to_string(number)) != std::string::npos;
    if (is_named && is_memory_only(operands, number) && leads_to_memory(operands.expression(number)))
      return true;
  }
  return false;
}

/// A result such as `"+a"(expected[0])` goes to a temporary, and from there by an assignment, which has a
/// hook.
void assign_results(gimple_stmt_iterator& at, gasm* assembly) {
  const Operands operands(assembly);
  for (unsigned index = 0; index < operands.outputs(); ++index) {
    tree place = operands.expression(index);
    if (!is_reachable(place) || is_memory_only(operands, index) || !is_gimple_reg_type(TREE_TYPE(place)))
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

bool make_wide_exchange(gimple_stmt_iterator& at, gasm* assembly) {
  const std::optional<WideInstruction> instruction = read_wide_instruction(gimple_asm_string(assembly));
  if (!instruction) return false;
  const Operands operands(assembly);
  Halves halves(operands);
  for (const std::vector<std::string_view>& statement : instruction->before) {
    if (!halves.follow(statement)) return false;
  }
  tree address = address_of(instruction->target, operands);
  tree expected = halves.joined(Rdx, Rax);
  tree desired = halves.joined(Rcx, Rbx);
  const bool is_known = halves.only_load() || (expected != NULL_TREE && desired != NULL_TREE);
  if (address == NULL_TREE || !is_known || has_unseen_access(instruction->rest, operands)) return false;

  const auto computed = [&at](tree value) {
    return force_gimple_operand_gsi(&at, value, true, NULL_TREE, true, GSI_SAME_STMT);
  };
  address = computed(fold_convert(ptr_type_node, address));
  expected = halves.only_load() ? build_zero_cst(wide_type()) : computed(expected);
  gcall* call = halves.only_load()
                    ? gimple_build_call(builtin_decl_explicit(BUILT_IN_ATOMIC_LOAD_16), 2, address,
                                        order_constant(__ATOMIC_SEQ_CST))
                    : gimple_build_call(builtin_decl_explicit(BUILT_IN_SYNC_VAL_COMPARE_AND_SWAP_16), 3,
                                        address, expected, computed(desired));
  tree old = make_ssa_name(wide_type());
  gimple_call_set_lhs(call, old);
  insert_before(at, fence_call(__ATOMIC_SEQ_CST));
  insert_before(at, call);
  insert_before(at, fence_call(__ATOMIC_SEQ_CST));

  // What is left of the statement sets the zero flag and rdx:rax, whichever registers its inputs are in.
  const auto input = [&](std::size_t index) { return "%" + std::to_string(operands.size() + index); };
  const std::string text = "test " + input(0) + ", " + input(0) + "; mov " + input(1) + ", %%r11; mov " +
                           input(2) + ", %%rdx; mov %%r11, %%rax" + instruction->rest;
  tree differs = as_half(fold_build2(NE_EXPR, boolean_type_node, old, expected));
  assign_results(
      at, replace_assembly(at, text, {computed(differs), computed(as_half(old)), computed(upper_half(old))}));
  return true;
}
