// Atomic instructions that the thread sanitizer would leave in the code, where they would be `unsupported`.
#pragma once

#include <string_view>

#include "shmcheck/sim/toolchain/clang/ir_builder.hpp"

namespace shmcheck::sim::ir {

/// If `line` is one, writes what does the same through hooks, and returns true.
bool replace_unhooked_atomic(std::string_view line, Builder& code);

}  // namespace shmcheck::sim::ir
