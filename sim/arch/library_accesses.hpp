// Decides which hook each instruction of the compiled C++ library gets.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "shmcheck/sim/arch/instruction.hpp"
#include "shmcheck/sim/base/function_ref.hpp"

namespace shmcheck::sim::arch {

struct LibraryAccess {
  enum class Kind : std::uint8_t {
    None,
    Read,
    Write,
    /// `stos` and `movs`.
    Fill,
    Copy,
    Atomic,
    /// The instruction cannot be given a hook, or uses registers that a hook would lose.
    Unknown,
  };

  Kind kind = Kind::None;
  /// The index of the operand in memory.
  std::uint8_t operand = 0;
  /// For `Atomic`, how the name of the sanitizer's hook ends, such as `fetch_add`.
  std::string_view operation;
};

/// One for each instruction of the function `name`. `name_at` names the function or variable at an address.
std::vector<LibraryAccess> library_accesses(std::string_view name, std::span<const Instruction> function,
                                            FunctionRef<std::string_view(std::uint64_t)> name_at);

}  // namespace shmcheck::sim::arch
