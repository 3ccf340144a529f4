// Turns `lock cmpxchg16b` in inline assembly into a compare-exchange of 16 bytes, which has a hook.
#pragma once

#include "gcc.hpp"

/// False, with nothing changed, unless the statement is that instruction and its registers can be known.
bool make_wide_exchange(gimple_stmt_iterator& at, gasm* assembly);
