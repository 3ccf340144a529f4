// Reads the template of an `asm` statement that is one atomic x86 instruction, in AT&T syntax.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Such as `%k1`, `(%2)` or `$1`.
struct AsmOperand {
  enum class Form : std::uint8_t { Numbered, PointedTo, Constant };

  Form form = Form::Constant;
  /// The statement's operand, or the constant.
  long number = 0;
  /// What a modifier says; else 0.
  int bytes = 0;
  std::string text;
};

struct AtomicInstruction {
  /// Without a suffix: mov, xchg, cmpxchg, xadd, add, sub, inc, dec, and, or, or xor.
  std::string mnemonic;
  /// What a suffix says; else 0.
  int bytes = 0;
  /// None for `inc` and `dec`.
  std::optional<AsmOperand> source;
  AsmOperand target;
  /// The `setcc` instructions that follow.
  std::string rest;
};

/// `lock cmpxchg16b`, with the statements around it.
struct WideInstruction {
  /// Each as its words, such as `movq`, `8(%4)` and `%%rdx`.
  std::vector<std::vector<std::string_view>> before;
  std::string_view target;
  /// Instructions that turn the flag into a value.
  std::string rest;
};

std::optional<AsmOperand> read_operand(std::string_view text);

/// None for every other template, such as one with a loop.
std::optional<AtomicInstruction> read_atomic_instruction(std::string_view text);
std::optional<WideInstruction> read_wide_instruction(std::string_view text);
