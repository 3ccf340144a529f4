// The compiled part of the C++ library in a program. The compiler gave it no hooks, so the loader does.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "shmcheck/sim/load/gate_table.hpp"
#include "shmcheck/traces/host/elf_file.hpp"
#include "shmcheck/traces/host/subprocess.hpp"

namespace shmcheck::sim {

/// Addresses are link-time ones.
class CxxLibrary {
 public:
  /// The hooked copy of the library's code is to lie at `address`, which starts a page.
  CxxLibrary(const ElfFile& file, std::span<const ElfFile::Symbol> functions,
             std::span<const ElfFile::Symbol> variables, std::uint64_t address);

  AddressRange code() const { return code_; }
  /// False too if the program has none of the library.
  bool has_hooks() const { return copy_.end != copy_.begin; }
  /// The end of the copy.
  std::uint64_t end() const { return copy_.end; }

  /// The instruction that the code at `address` was made from, if that is in the copy; otherwise `address`.
  std::uint64_t original_of(std::uint64_t address) const;

  /// Makes the image at `bias` run the copy. Its code must still be writable.
  void add_hooks(std::uint64_t bias, GateTable& gates) const;

 private:
  AddressRange code_;
  AddressRange variables_;
  AddressRange copy_;
  std::vector<std::uint8_t> redirected_code_;
  std::vector<std::string> hooks_;
  std::vector<std::uint32_t> copied_at_;
  /// The copy takes megabytes, of which little runs. All ranks and workers share these pages.
  host::MemoryFile pages_;
};

}  // namespace shmcheck::sim
