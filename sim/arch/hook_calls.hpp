// Writes the code that announces an instruction's access to a hook, as the compiler would have.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "shmcheck/sim/arch/code_writer.hpp"
#include "shmcheck/sim/arch/library_accesses.hpp"

namespace shmcheck::sim::arch {

class HookCalls {
 public:
  /// Starts the code with room for a `HookTable`, and adds names to `hooks` as it goes.
  HookCalls(CodeWriter& code, std::uint64_t stub, std::vector<std::string>& hooks);

  void begin_function(std::span<const Instruction> function);
  /// What goes before the first of these instructions, which has a plain access.
  void announce(std::span<const Instruction> rest, const LibraryAccess& access);
  /// What stands in for an instruction with an atomic access. False if it cannot be encoded.
  bool replace_atomic(const Instruction& instruction, const LibraryAccess& access);

 private:
  void announce_string(const Instruction& instruction, ZydisRegister start, const std::string& hook);
  std::uint64_t jump_if_unchecked(const ZydisDecodedOperandMem& memory);
  void begin();
  void call(const Instruction& instruction, const std::string& hook);
  void end();

  CodeWriter& code_;
  std::uint64_t table_;
  std::uint64_t stub_;
  std::vector<std::string>& hooks_;
  bool saves_x87_ = false;
};

}  // namespace shmcheck::sim::arch
