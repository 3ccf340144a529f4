// Finds the instructions that matter to a check and that the instrumentation hooks cannot see.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace shmcheck::sim {

struct HiddenInstruction {
  /// Without the load bias.
  std::uint64_t address = 0;
  std::uint8_t length = 0;
  /// A full fence and nothing else: `mfence`, or a locked addition or `or` of 0 to the stack.
  bool is_fence = false;
  /// Such as "lock xadd".
  std::string text;
  /// The jump back in a loop that has no way out, makes no call and changes nothing that can be seen later.
  bool closes_endless_loop = false;
};

/// `pause`, atomic instructions, fences, non-temporal stores, system calls and reads of the clock, the
/// processor's number or its random source, and endless loops; by address. Only code with debug information
/// counts as the user's. Throws std::runtime_error if the file is no x86-64 ELF file.
std::vector<HiddenInstruction> find_hidden_instructions(const std::string& program_path);

}  // namespace shmcheck::sim
