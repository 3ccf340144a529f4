// The code that the toolchain adds to a program to find uninitialised memory; see toolchain/library/unset.cc.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "shmcheck/traces/host/elf_file.hpp"

namespace shmcheck::sim::arch {

/// A check compares a value with the pattern, and ends in `ds jne` over a call. No compiler emits that
/// prefix.
inline constexpr unsigned unset_check_bytes = 8;

inline bool is_unset_check(std::span<const std::uint8_t> code) {
  return code.size() >= unset_check_bytes && code[0] == 0x3e && code[1] == 0x75 && code[2] == 5 &&
         code[3] == 0xe8;
}

/// Clang calls this before the prologue of each function.
inline constexpr std::string_view entry_hook_name = "__fentry__";

/// Four bytes to write at an address of the file.
struct CallPatch {
  std::uint64_t address;
  std::int32_t distance;
};

/// Redirects each call of the entry hook to the routine that fills a frame of that function's size.
std::vector<CallPatch> frame_fill_patches(const ElfFile& file, std::span<const ElfFile::Symbol> functions);

}  // namespace shmcheck::sim::arch
