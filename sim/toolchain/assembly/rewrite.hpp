// Splits an atomic instruction in inline assembly into an atomic operation of the language, which gets a
// hook, and a statement that works on the value found, for the sake of its registers and flags.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "shmcheck/sim/toolchain/assembly/statement.hpp"

namespace shmcheck::sim::assembly {

enum class Operation : std::uint8_t {
  Load,
  Store,
  Exchange,
  CompareExchange,
  Add,
  Subtract,
  And,
  Or,
  Xor,
  Fence,
  ReadClock
};

/// The model of `rdtsc`.
inline constexpr const char* cycles_hook = "__shmcheck_cycles";

inline constexpr int wide_bytes = 16;

struct Halves {
  Value lower;
  /// Only for `wide_bytes`.
  Value upper;
};

struct Rewrite {
  Operation operation = Operation::Load;
  int bytes = 0;
  /// One of the `__ATOMIC_` constants. A `seq_cst` operation is a locked one, and goes between two such
  /// fences.
  int order = __ATOMIC_SEQ_CST;
  Value address;
  Halves value;
  Halves expected;
  /// `value` is the number of a bit, counted from `address` and so perhaps in another word. The operation
  /// gets that word, and the bit as a mask; `And` gets all other bits.
  bool selects_bit = false;
  /// The new template, which clobbers r11. It takes more inputs in registers after the last: the value found,
  /// or for a store any. For `wide_bytes` they are whether it differs from `expected`, and its two halves.
  std::string text;
};

/// None unless the statement is one atomic instruction whose operands are known on entry, a fence or `rdtsc`.
std::optional<Rewrite> rewrite_as_atomic(const Statement& statement);

/// The part of that for `cmpxchg16b`.
std::optional<Rewrite> rewrite_wide_exchange(const Statement& statement);

}  // namespace shmcheck::sim::assembly
