// How each instruction of a function moves and uses the bytes of its registers and its frame.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "shmcheck/sim/arch/places.hpp"

namespace shmcheck::sim::arch {

/// Indexed by Gpr.
using GprSet = std::bitset<gpr_count>;

struct FunctionFlow;

struct Copy {
  Places from;
  Places to;
  /// Byte n of `from` goes to byte n of `to`. Otherwise each byte of `to` may depend on each of `from`.
  bool is_bytewise = false;
};

struct Call {
  /// Where rsp points before the call.
  Place stack_pointer = 0;
  /// Null unless the callee is the program's own function and its flow is known.
  const FunctionFlow* callee = nullptr;
  bool may_throw = false;
  /// The callee-saved registers that still hold what the function was entered with.
  GprSet untouched;
};

/// The effect of one instruction.
struct Step {
  /// The bytes that decide a branch or an address, or go where the analysis cannot follow.
  std::vector<Places> uses;
  std::vector<Copy> copies;
  /// The bytes that are certain to lose their old value.
  std::vector<Places> overwrites;
  /// The stack bytes that may change here, or later through an address that is formed here.
  std::vector<Places> changes;
  std::vector<std::uint64_t> next;
  std::vector<std::uint64_t> previous;
  std::optional<Call> call;
  bool returns = false;
};

struct FunctionFlow {
  std::uint64_t entry = 0;
  std::map<std::uint64_t, Step> steps;
  /// The addresses of the calls, by their return addresses.
  std::map<std::uint64_t, std::uint64_t> calls;
  /// The stack bytes that a pointer kept elsewhere may reach.
  std::vector<Places> escaped;
  /// Where the function pushed its caller's value of each register.
  std::array<Places, gpr_count> saved;

  // The summary for callers. Each GprSet names pointers by the register that held them on entry.

  bool returns = false;
  bool uses_stack_arguments = false;
  /// Pointers that may be kept beyond the call.
  GprSet captured;
  /// Pointers that may be dereferenced.
  GprSet followed;
  /// For each caller-saved register, the pointers that it may hold afterwards.
  std::array<GprSet, gpr_count> returned;
};

}  // namespace shmcheck::sim::arch
