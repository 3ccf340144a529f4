// DWARF expressions (DWARF 5, sections 2.5 and 2.6), evaluated in one frame of a stopped thread.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "shmcheck/model/records/symbols.hpp"

namespace shmcheck::traces::dwarf {

struct Operation {
  std::uint8_t code = 0;
  std::uint64_t first = 0;
  std::uint64_t second = 0;
};

using Expression = std::vector<Operation>;

/// DWARF's numbers for the x86-64 registers that survive a call.
enum Register : std::uint8_t { Rbx = 3, Rbp = 6, Rsp = 7, R12 = 12, R13, R14, R15, ReturnAddress };
inline constexpr std::size_t register_count = ReturnAddress + 1;

struct Frame {
  const model::StoppedThread* thread = nullptr;
  std::array<std::optional<std::uint64_t>, register_count> registers;
  /// The canonical frame address: the caller's stack pointer before the call.
  std::optional<std::uint64_t> cfa;
  /// What `DW_OP_fbreg` counts from.
  std::optional<std::uint64_t> base;
};

/// Where an object is. One in a register or optimised away has no address, only a value.
struct Location {
  std::uint64_t number = 0;
  bool is_value = false;
};

std::optional<std::uint64_t> read_word(const model::StoppedThread& thread, std::uint64_t address);

/// None if the expression needs a lost register, unreadable memory or an uncommon operation.
std::optional<Location> locate(const Expression& expression, const Frame& frame);

/// The eight bytes that are at a location.
std::optional<std::uint64_t> word_at(const model::StoppedThread& thread, const Location& location);

}  // namespace shmcheck::traces::dwarf
