// In C++, GCC marks even `T x = f();` and every temporary. Filling those would cost time, and would make the
// first turn of a waiting loop differ from the second.
#include "needless_marks.hpp"

#include "gcc.hpp"
// clang-format off
#include <gimple-walk.h>
// clang-format on

namespace {

bool mentions(gimple* statement, tree variable) {
  const auto is_it = [](gimple*, tree base, tree, void* wanted) { return get_base_address(base) == wanted; };
  return walk_stmt_load_store_addr_ops(statement, variable, is_it, is_it, is_it);
}

bool is_constructor_call(const gimple* statement) {
  tree function = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
  return function != NULL_TREE && DECL_CXX_CONSTRUCTOR_P(function);
}

/// A constructor may leave members unset. It counts only as the other arm of a conditional initialiser.
bool is_assigned_first(gimple_stmt_iterator mark, tree variable) {
  bool is_assigned = false;
  bool is_constructed = false;
  std::set<basic_block> seen;
  gsi_next(&mark);
  for (std::vector<gimple_stmt_iterator> pending{mark}; !pending.empty();) {
    gimple_stmt_iterator at = pending.back();
    pending.pop_back();
    while (!gsi_end_p(at) && (is_gimple_debug(gsi_stmt(at)) || !mentions(gsi_stmt(at), variable)))
      gsi_next(&at);
    if (gsi_end_p(at)) {
      for (edge onward : gsi_bb(at)->succs) {
        if (seen.insert(onward->dest).second) pending.push_back(gsi_start_bb(onward->dest));
      }
    } else if (gimple_get_lhs(gsi_stmt(at)) == variable) {
      is_assigned |=
          !gimple_clobber_p(gsi_stmt(at)) && !gimple_call_internal_p(gsi_stmt(at), IFN_DEFERRED_INIT);
    } else if (is_constructor_call(gsi_stmt(at))) {
      is_constructed = true;
    } else {
      return false;
    }
  }
  return is_assigned || !is_constructed;
}

constexpr pass_data needless_marks_description{
    GIMPLE_PASS, "shmcheck_needless_marks", OPTGROUP_NONE, TV_NONE, PROP_cfg, 0, 0, 0, 0};

class NeedlessMarks : public gimple_opt_pass {
 public:
  NeedlessMarks() : gimple_opt_pass(needless_marks_description, g) {}

  unsigned execute(function* body) override {
    basic_block block = nullptr;
    FOR_EACH_BB_FN(block, body) {
      for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at);) {
        tree target = gimple_call_internal_p(gsi_stmt(at), IFN_DEFERRED_INIT) ? gimple_call_lhs(gsi_stmt(at))
                                                                              : NULL_TREE;
        if (target != NULL_TREE && VAR_P(target) && AGGREGATE_TYPE_P(TREE_TYPE(target)) &&
            (is_empty_type(TREE_TYPE(target)) || is_assigned_first(at, target))) {
          gsi_remove(&at, true);
        } else {
          gsi_next(&at);
        }
      }
    }
    return 0;
  }
};

}  // namespace

void register_needless_marks_pass(const char* plugin_name) {
  register_pass_info pass{new NeedlessMarks(), "cfg", 1, PASS_POS_INSERT_AFTER};
  register_callback(plugin_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &pass);
}
