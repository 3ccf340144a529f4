// Turns the inline assembly of hand-written atomics into built-ins, which the sanitizer then hooks.
#pragma once

#include "gcc.hpp"

/// If `assembly`, which is at `at`, is one atomic instruction: a built-in makes the access, and the
/// instruction runs on a register that holds the old value, to give its results and flags. A move is relaxed,
/// and the rest are full fences.
/// With `has_x86_barriers`, such a move or an empty statement that clobbers memory orders as it does on x86.
bool make_atomic(gimple_stmt_iterator& at, gasm* assembly, bool has_x86_barriers);
