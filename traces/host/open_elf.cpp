#include "shmcheck/traces/host/open_elf.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace shmcheck::host {

OpenElf::OpenElf(const std::string& path) {
  // Without O_NONBLOCK, opening a FIFO would wait for its writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) {
    error_ = errno;
    return;
  }
  elf_version(EV_CURRENT);
  elf_.reset(elf_begin(descriptor, ELF_C_READ_MMAP, nullptr));
  elf_cntl(elf_.get(), ELF_C_FDREAD);
  close(descriptor);
  if (elf_) dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
}

std::vector<Dwarf_Die> OpenElf::compile_units() const {
  std::vector<Dwarf_Die> units;
  Dwarf_CU* unit = nullptr;
  Dwarf_Die entry;
  while (dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &entry, nullptr) == 0) {
    units.push_back(entry);
  }
  return units;
}

}  // namespace shmcheck::host
