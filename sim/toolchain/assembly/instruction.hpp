// Reads the template of an `asm` statement that is one atomic x86 instruction, in AT&T syntax.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shmcheck::sim::assembly {

/// Such as `%1` or `%k1`.
struct NumberedOperand {
  std::size_t number = 0;
  /// What a modifier says; else 0.
  int bytes = 0;
};

struct AtomicInstruction {
  /// Without a suffix: mov, xchg, cmpxchg, xadd, add, sub, inc, dec, and, or, xor, not, bts, btr or btc.
  std::string mnemonic;
  /// What a suffix says; else 0.
  int bytes = 0;
  /// Empty for `inc`, `dec` and `not`.
  std::string source;
  std::string target;
  /// The `setcc` instructions that follow.
  std::string rest;
};

/// `lock cmpxchg16b`, with the instructions around it.
struct WideInstruction {
  /// Each as its words, such as `movq`, `8(%4)` and `%%rdx`.
  std::vector<std::vector<std::string_view>> before;
  std::string_view target;
  /// Instructions that turn the flag into a value.
  std::string rest;
};

/// The parts between separators that are not blank, without the blanks around them.
std::vector<std::string_view> parts_of(std::string_view text, std::string_view separators);
/// Without comments.
std::vector<std::string_view> instructions_of(std::string_view text);

/// Decimal, hexadecimal or octal, with an optional sign.
std::optional<long> read_number(std::string_view word);
std::optional<NumberedOperand> read_numbered_operand(std::string_view word);

/// None for every other template, such as one with a loop.
std::optional<AtomicInstruction> read_atomic_instruction(std::string_view text);
std::optional<WideInstruction> read_wide_instruction(std::string_view text);

}  // namespace shmcheck::sim::assembly
