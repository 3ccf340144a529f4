// Gives hooks to code that was compiled without them, by running a rewritten copy in its place.
//
// Only the original's addresses are ever return addresses or function pointers, so the tables for unwinding
// stay right. Each place at which the original can be entered becomes a jump into the copy.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "shmcheck/traces/host/elf_file.hpp"

namespace shmcheck::sim {

/// All addresses are those in the file.
struct HookedCopy {
  /// What replaces the original code.
  std::vector<std::uint8_t> original;
  /// Starts with a table that the loader fills in: the image's address, and then that of each of `hooks`.
  std::vector<std::uint8_t> copy;
  std::vector<std::string> hooks;
  /// For each byte of the original that starts an instruction, the address of its copy; otherwise 0.
  std::vector<std::uint32_t> copied_at;
};

struct HookSetting {
  /// Where the copy is to lie.
  std::uint64_t address;
  /// What each hook is called through: toolchain/library/library_hook.cc.
  std::uint64_t stub;
  /// Only code, constants and the library's own variables lie below.
  std::uint64_t unchecked_end;
};

/// `code` holds only what a compiler made, and `symbols` are all the file's, sorted. Nothing if some
/// instruction is not understood.
std::optional<HookedCopy> make_hooked_copy(const ElfFile& file, AddressRange code,
                                           std::span<const ElfFile::Symbol> symbols,
                                           const HookSetting& setting);

}  // namespace shmcheck::sim
