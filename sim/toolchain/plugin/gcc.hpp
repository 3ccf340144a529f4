// GCC's internals, and what the parts of the plugin share.
#pragma once

// The standard headers must come before GCC forbids some of their names.
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "shmcheck/sim/toolchain/assembly/rewrite.hpp"
// GCC's headers include none of what they need.
// clang-format off
#include <gcc-plugin.h>
#include <backend.h>
#include <tree.h>
#include <gimple.h>
#include <tree-pass.h>
#include <ssa.h>
#include <context.h>
#include <fold-const.h>
#include <gimple-iterator.h>
#include <gimple-fold.h>
#include <gimplify.h>
#include <gimplify-me.h>
#include <output.h>
#include <tree-cfg.h>
#include <tree-into-ssa.h>
// clang-format on

/// Whether `operand` is memory that another thread could have the address of.
inline bool is_reachable(tree operand) {
  if (!DECL_P(operand) && !REFERENCE_CLASS_P(operand)) return false;
  tree base = get_base_address(operand);
  if (!DECL_P(base)) return TREE_CODE(base) == MEM_REF;
  return is_global_var(base) || TREE_ADDRESSABLE(base);
}

inline void insert_before(gimple_stmt_iterator& at, gimple_seq statements) {
  gimple_seq_set_location(statements, gimple_location(gsi_stmt(at)));
  gsi_insert_seq_before(&at, statements, GSI_SAME_STMT);
}
