// Read-only access to a program's file: its bytes by address, its functions and its DWARF.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shmcheck/traces/host/address_range.hpp"

namespace shmcheck {

class ElfFile {
 public:
  struct Symbol {
    AddressRange range;
    std::string_view name;
  };

  /// Throws std::runtime_error if the file is no x86-64 ELF file.
  explicit ElfFile(const std::string& path);
  /// Nothing in that case.
  static std::optional<ElfFile> try_open(const std::string& path);

  [[nodiscard]] Elf* elf() const { return elf_.get(); }

  /// From `address` to the end of its segment; empty if the file has nothing there.
  [[nodiscard]] std::span<const std::uint8_t> bytes_at(std::uint64_t address) const;

  [[nodiscard]] std::span<const Elf64_Phdr> segments() const { return segments_; }

  /// The GNU build id; empty if there is none.
  [[nodiscard]] std::span<const std::uint8_t> build_id() const;

  /// Both are sorted, one per address.
  [[nodiscard]] std::vector<Symbol> functions() const { return symbols(STT_FUNC); }
  [[nodiscard]] std::vector<Symbol> variables() const { return symbols(STT_OBJECT); }

  /// The words that the loader fills with the address of an import.
  [[nodiscard]] std::vector<Symbol> imports() const;

  /// Empty if there is no such section.
  [[nodiscard]] AddressRange section(std::string_view name) const;

  /// The code that `shmcheck cc` has linked in from the compiler's own libraries. On some systems it has
  /// debug information, and would pass for the user's.
  [[nodiscard]] AddressRange compiler_libraries() const;

  /// The address of .eh_frame_hdr.
  [[nodiscard]] std::optional<std::uint64_t> unwind_index() const;

  /// Empty without debug information.
  [[nodiscard]] std::vector<Dwarf_Die> compile_units() const;

 private:
  [[nodiscard]] std::vector<Symbol> symbols(int type) const;

  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_{nullptr, dwarf_end};
  std::span<const std::uint8_t> image_;
  std::span<const Elf64_Phdr> segments_;
};

/// The code that a compile unit or function describes, less what the linker discarded.
std::vector<AddressRange> code_ranges(Dwarf_Die entry);

}  // namespace shmcheck
