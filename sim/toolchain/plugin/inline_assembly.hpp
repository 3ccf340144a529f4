// Carries out what assembly/rewrite.hpp plans, in GCC's intermediate language.
#pragma once

#include "gcc.hpp"

/// Gives the statement's access a hook, or else notes that it has none. With `has_x86_barriers`, a compiler
/// barrier becomes an `acq_rel` fence.
void rewrite_assembly(gimple_stmt_iterator& at, gasm* assembly, bool has_x86_barriers);
