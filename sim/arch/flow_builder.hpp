// Works out a function's flow: its paths, the frame's bytes that each instruction touches, and escapes.
#pragma once

#include <optional>

#include "shmcheck/sim/arch/function_flow.hpp"
#include "shmcheck/sim/arch/program_code.hpp"

namespace shmcheck::sim::arch {

/// Nothing if the function has a frame of varying size or alignment, an indirect jump that is no `switch`
/// or tail call, a call that returns twice, or too many instructions.
std::optional<FunctionFlow> build_flow(ProgramCode& code, AddressRange function, int depth);

}  // namespace shmcheck::sim::arch
