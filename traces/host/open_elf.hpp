// An ELF file and its DWARF, opened through libelf and libdw.
#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <string>
#include <vector>

namespace shmcheck::host {

/// Never throws. Both libraries take a null handle for a file that has nothing.
class OpenElf {
 public:
  explicit OpenElf(const std::string& path);

  /// The `errno` of opening the file, or 0.
  [[nodiscard]] int error() const { return error_; }
  [[nodiscard]] Elf* elf() const { return elf_.get(); }
  /// Empty without debug information.
  [[nodiscard]] std::vector<Dwarf_Die> compile_units() const;

 private:
  int error_ = 0;
  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_{nullptr, dwarf_end};
};

}  // namespace shmcheck::host
