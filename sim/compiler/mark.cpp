// How a program that was built for the simulator is told from any other file.
#include "shmcheck/sim/compiler/mark.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

namespace shmcheck::sim {
namespace {

/// Null if there is none.
const char* soname(Elf* elf) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNAMIC) continue;
    Elf_Data* entries = elf_getdata(section, nullptr);
    GElf_Dyn entry;
    for (int index = 0; gelf_getdyn(entries, index, &entry) != nullptr; ++index) {
      if (entry.d_tag == DT_SONAME) return elf_strptr(elf, header.sh_link, entry.d_un.d_val);
    }
  }
  return nullptr;
}

}  // namespace

bool has_program_mark(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return false;
  elf_version(EV_CURRENT);
  Elf* elf = elf_begin(file, ELF_C_READ, nullptr);
  const char* name = soname(elf);
  const bool marked = name != nullptr && name == program_mark;
  elf_end(elf);
  close(file);
  return marked;
}

}  // namespace shmcheck::sim
