// An `asm` statement, apart from the compiler that has read it. This folder is part of both the GCC plugin
// and the command, which does the same work for Clang.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shmcheck::sim::assembly {

/// Whether an instruction, by its mnemonic, neither reads nor writes the memory that it may name.
bool is_hint(std::string_view instruction);

struct Operand {
  /// GCC's letters without modifiers, such as `a`, or the number of the output whose register it shares.
  std::string constraint;
  bool is_output = false;
  /// Whether the template gets it as memory, and not as a value.
  bool is_memory = false;
  /// Whether it is memory that others could reach, or may be its address. The function's own variables are
  /// the usual scratch space, and count only if it gives their address away.
  bool leads_to_shared_memory = false;
  /// 0 unless it is an integer or a pointer.
  int bytes = 0;
};

/// Up to 8 bytes that can be computed before the statement runs: `operand` plus `offset`, or what is there.
struct Value {
  /// An input's value, or a memory operand's address. None for a constant.
  std::optional<std::size_t> operand;
  /// Of an input of 16 bytes.
  bool is_upper_half = false;
  long offset = 0;
  bool is_loaded = false;
};

struct Statement {
  /// In GCC's spelling and AT&T syntax, with numbers for operands.
  std::string text;
  /// As the template numbers them: outputs first.
  std::vector<Operand> operands;
  bool is_volatile = false;
  bool clobbers_memory = false;

  [[nodiscard]] bool is_blank() const;
  /// Whether it may touch shared memory, with no hook.
  [[nodiscard]] bool may_access_shared_memory() const;
  /// Whether `part` of the template has an operand that is shared memory.
  [[nodiscard]] bool names_shared_memory(std::string_view part) const;

  /// What a register operand or a constant holds on entry: `%k1`, `$1`.
  [[nodiscard]] std::optional<Value> value_of(std::string_view word) const;
  /// The same for the register that a constraint such as `a` names.
  [[nodiscard]] std::optional<Value> value_in_register(std::string_view constraint) const;
  /// The address that `%0`, `8(%1)` or `(%%rsi)` stands for.
  [[nodiscard]] std::optional<Value> address_of(std::string_view word) const;
  /// The size of a register operand; otherwise 0.
  [[nodiscard]] int register_bytes(std::string_view word) const;
};

}  // namespace shmcheck::sim::assembly
