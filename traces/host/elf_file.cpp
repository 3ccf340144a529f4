// Read-only access to a program's file, through libelf and libdw.
#include "shmcheck/traces/host/elf_file.hpp"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <system_error>

namespace shmcheck {

ElfFile::ElfFile(const std::string& path) {
  elf_version(EV_CURRENT);
  // Without O_NONBLOCK, opening a FIFO would wait for its writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "cannot open " + path);
  elf_.reset(elf_begin(descriptor, ELF_C_READ_MMAP, nullptr));
  elf_cntl(elf(), ELF_C_FDREAD);
  close(descriptor);

  const Elf64_Ehdr* header = elf64_getehdr(elf());
  const Elf64_Phdr* segments = elf64_getphdr(elf());
  if (header == nullptr || header->e_machine != EM_X86_64 || segments == nullptr) {
    throw std::runtime_error(path + " is not an x86-64 ELF program");
  }
  segments_ = {segments, header->e_phnum};
  std::size_t size = 0;
  const char* image = elf_rawfile(elf(), &size);
  image_ = {reinterpret_cast<const std::uint8_t*>(image), size};
  dwarf_.reset(dwarf_begin_elf(elf(), DWARF_C_READ, nullptr));
}

std::optional<ElfFile> ElfFile::try_open(const std::string& path) {
  try {
    return ElfFile(path);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::span<const std::uint8_t> ElfFile::bytes_at(std::uint64_t address) const {
  for (const Elf64_Phdr& segment : segments_) {
    const std::uint64_t skipped = address - segment.p_vaddr;
    if (segment.p_type != PT_LOAD || skipped >= segment.p_filesz) continue;
    if (segment.p_offset > image_.size() || segment.p_filesz > image_.size() - segment.p_offset) break;
    return image_.subspan(segment.p_offset + skipped, segment.p_filesz - skipped);
  }
  return {};
}

std::span<const std::uint8_t> ElfFile::build_id() const {
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf(), &bytes);
  return {static_cast<const std::uint8_t*>(bytes), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

std::vector<ElfFile::Symbol> ElfFile::symbols(int type) const {
  std::vector<Symbol> found;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf(), section)) != nullptr;) {
    const Elf64_Shdr* header = elf64_getshdr(section);
    if (header == nullptr || header->sh_type != SHT_SYMTAB) continue;
    const Elf_Data* data = elf_getdata(section, nullptr);
    if (data == nullptr) continue;
    const std::span table(static_cast<const Elf64_Sym*>(data->d_buf), data->d_size / sizeof(Elf64_Sym));
    for (const Elf64_Sym& symbol : table) {
      if (ELF64_ST_TYPE(symbol.st_info) != type || symbol.st_shndx == SHN_UNDEF) continue;
      const char* name = elf_strptr(elf(), header->sh_link, symbol.st_name);
      // GCC's second name for a function that its own unit calls.
      if (symbol.st_size == 0 || name == nullptr || std::string_view(name).ends_with(".localalias")) continue;
      found.push_back({{symbol.st_value, symbol.st_value + symbol.st_size}, name});
    }
  }
  const auto start = [](const Symbol& symbol) { return symbol.range.begin; };
  std::ranges::stable_sort(found, {}, start);
  const auto is_alias = [&start](const Symbol& a, const Symbol& b) { return start(a) == start(b); };
  found.erase(std::unique(found.begin(), found.end(), is_alias), found.end());
  return found;
}

std::vector<ElfFile::Symbol> ElfFile::imports() const {
  std::vector<Symbol> found;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf(), section)) != nullptr;) {
    const Elf64_Shdr* header = elf64_getshdr(section);
    if (header == nullptr || header->sh_type != SHT_RELA) continue;
    Elf_Scn* table = elf_getscn(elf(), header->sh_link);
    GElf_Rela relocation;
    for (int index = 0; gelf_getrela(elf_getdata(section, nullptr), index, &relocation) != nullptr; ++index) {
      GElf_Sym symbol;
      const auto number = static_cast<int>(GELF_R_SYM(relocation.r_info));
      if (number == 0 || gelf_getsym(elf_getdata(table, nullptr), number, &symbol) == nullptr) continue;
      if (const char* name = elf_strptr(elf(), elf64_getshdr(table)->sh_link, symbol.st_name))
        found.push_back({{relocation.r_offset, relocation.r_offset + sizeof(std::uint64_t)}, name});
    }
  }
  return found;
}

AddressRange ElfFile::section(std::string_view name) const {
  std::size_t names = 0;
  elf_getshdrstrndx(elf(), &names);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf(), section)) != nullptr;) {
    const Elf64_Shdr* header = elf64_getshdr(section);
    const char* found = header == nullptr ? nullptr : elf_strptr(elf(), names, header->sh_name);
    if (found != nullptr && found == name) return {header->sh_addr, header->sh_addr + header->sh_size};
  }
  return {};
}

AddressRange ElfFile::compiler_libraries() const {
  // The one follows the other, and either may be missing.
  const AddressRange support = section(".shmcheck.support.text");
  const AddressRange library = section(".shmcheck.library.text");
  return {support.end == 0 ? library.begin : support.begin, std::max(support.end, library.end)};
}

std::optional<std::uint64_t> ElfFile::unwind_index() const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_GNU_EH_FRAME) return segment.p_vaddr;
  }
  return std::nullopt;
}

std::vector<Dwarf_Die> ElfFile::compile_units() const {
  std::vector<Dwarf_Die> units;
  Dwarf_CU* unit = nullptr;
  Dwarf_Die entry;
  while (dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &entry, nullptr) == 0) {
    units.push_back(entry);
  }
  return units;
}

std::vector<AddressRange> code_ranges(Dwarf_Die entry) {
  std::vector<AddressRange> ranges;
  Dwarf_Addr base = 0;
  AddressRange range;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &range.begin, &range.end)) > 0;) {
    // The linker gives discarded code the address 0 or 1, which is within the ELF header.
    if (range.begin >= sizeof(Elf64_Ehdr) && range.begin < range.end) ranges.push_back(range);
  }
  return ranges;
}

}  // namespace shmcheck
