#include "own_frames.hpp"

#include "gcc.hpp"
// clang-format off
#include <stringpool.h>
#include <attribs.h>
// clang-format on

namespace {

bool is_address_of_local(tree value) {
  while (TREE_CODE(value) == SSA_NAME && is_gimple_assign(SSA_NAME_DEF_STMT(value)) &&
         !gimple_assign_load_p(SSA_NAME_DEF_STMT(value)))
    value = gimple_assign_rhs1(SSA_NAME_DEF_STMT(value));
  return TREE_CODE(value) == ADDR_EXPR && auto_var_p(get_base_address(TREE_OPERAND(value, 0)));
}

bool starts_thread(tree function) {
  if (DECL_NAME(function) == NULL_TREE) return false;
  const std::string_view name = IDENTIFIER_POINTER(DECL_NAME(function));
  if (name == "pthread_create" || name == "thrd_create" || name == "async") return true;
  tree owner = DECL_CXX_CONSTRUCTOR_P(function) ? TYPE_IDENTIFIER(DECL_CONTEXT(function)) : NULL_TREE;
  return owner != NULL_TREE && (id_equal(owner, "thread") || id_equal(owner, "jthread"));
}

/// Passing an address to any other function does not count. Most calls do, and waiting loops are best
/// understood when their functions are inlined.
bool may_lend_local(gimple* statement) {
  if (gimple_assign_single_p(statement) && gimple_store_p(statement)) {
    tree target = get_base_address(gimple_assign_lhs(statement));
    const bool is_kept_here = VAR_P(target) && auto_var_p(target) && !TREE_THIS_VOLATILE(target);
    return !is_kept_here && is_address_of_local(gimple_assign_rhs1(statement));
  }
  tree function = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
  if (function == NULL_TREE) return false;
  if (starts_thread(function)) return true;
  // An atomic operation takes the value that it stores as an integer.
  for (unsigned index = 1; fndecl_built_in_p(function) && index < gimple_call_num_args(statement); ++index) {
    tree argument = gimple_call_arg(statement, index);
    if (INTEGRAL_TYPE_P(TREE_TYPE(argument)) && is_address_of_local(argument)) return true;
  }
  return false;
}

constexpr pass_data own_frames_description{
    GIMPLE_PASS, "shmcheck_own_frames", OPTGROUP_NONE, TV_NONE, PROP_ssa, 0, 0, 0, 0};

/// Runs at the end of a function's early optimisations, which come before those of its callers.
class OwnFrames : public gimple_opt_pass {
 public:
  OwnFrames() : gimple_opt_pass(own_frames_description, g) {}

  opt_pass* clone() override { return new OwnFrames(); }
  bool gate(function* body) override {
    return optimize != 0 && !DECL_IN_SYSTEM_HEADER(body->decl) &&
           lookup_attribute("always_inline", DECL_ATTRIBUTES(body->decl)) == NULL_TREE;
  }

  unsigned execute(function* body) override {
    basic_block block = nullptr;
    FOR_EACH_BB_FN(block, body) {
      for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
        if (may_lend_local(gsi_stmt(at))) DECL_UNINLINABLE(body->decl) = 1;
      }
    }
    return 0;
  }
};

}  // namespace

void register_own_frames_pass(const char* plugin_name) {
  register_pass_info pass{new OwnFrames(), "release_ssa", 1, PASS_POS_INSERT_BEFORE};
  register_callback(plugin_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &pass);
}
