// Gives hooks to code that was compiled without them, by running a rewritten copy in its place.
//
// Only the original's addresses are ever return addresses or function pointers, so the tables for unwinding
// stay right. Each place at which the original can be entered becomes a jump into the copy.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "shmcheck/traces/host/elf_file.hpp"

namespace shmcheck::sim {

/// What the loader fills in for each image.
struct HookTable {
  /// Code, constants and the library's own variables.
  AddressRange unchecked;
  /// More than there are: 2 for plain accesses, and 8 for each size of atomic one.
  std::array<std::uint64_t, 64> hooks;
};

/// All addresses are those in the file.
struct HookedCopy {
  /// What replaces the original code.
  std::vector<std::uint8_t> original;
  /// Starts with room for the `HookTable` of `hooks`.
  std::vector<std::uint8_t> copy;
  std::vector<std::string> hooks;
  /// For each byte of the original that starts an instruction, the address of its copy; otherwise 0.
  std::vector<std::uint32_t> copied_at;
};

/// `code` holds only what a compiler made, and `symbols` are all the file's, sorted. The copy is to lie at
/// `address`, and calls each hook through `stub` (toolchain/library/library_hook.cc). Nothing if some
/// instruction is not understood.
std::optional<HookedCopy> make_hooked_copy(const ElfFile& file, AddressRange code,
                                           std::span<const ElfFile::Symbol> symbols, std::uint64_t address,
                                           std::uint64_t stub);

}  // namespace shmcheck::sim
