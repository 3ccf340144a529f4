#include "shmcheck/sim/base/program_mark.hpp"

#include <gelf.h>

#include "shmcheck/traces/host/elf_file.hpp"

namespace shmcheck::sim {
namespace {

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
  const std::optional<ElfFile> file = ElfFile::try_open(path);
  const char* name = file ? soname(file->elf()) : nullptr;
  return name != nullptr && name == program_mark;
}

}  // namespace shmcheck::sim
