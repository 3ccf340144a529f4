// Turns the inline assembly of hand-written atomics into built-ins, which the sanitizer then hooks.
#pragma once

#include "gcc.hpp"

/// If `assembly`, which is at `at`, is one atomic instruction: a built-in makes the access, between full
/// fences, and the instruction runs on a register that holds the old value, to give its results and flags.
bool make_atomic(gimple_stmt_iterator& at, gasm* assembly);

/// If `assembly` only stops the compiler from moving accesses, adds the order that x86 then gives them.
void make_barrier_a_fence(gimple_stmt_iterator& at, const gasm* assembly);
