#include "shmcheck/sim/load/blind_spots.hpp"

#include <dwarf.h>
#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <set>

namespace shmcheck::sim {
namespace {

using Names = std::set<std::string>;

struct BlindSpots {
  Names foreign_code;
  Names assembly_places;
  Names units_without_plugin;
  /// The major versions of the GCCs that compiled those.
  Names versions_without_plugin;
  Names unexposed_clang_units;
  Names units_with_x86_barriers;
  bool has_clang_unit = false;
  bool has_cxx_library = false;
  bool has_cxx_library_without_hooks = false;
  bool has_locales = false;
};

bool has_part(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool has_prefix_among(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

std::string_view or_empty(const char* text) { return text == nullptr ? "" : text; }

/// The producer of a unit is the compiler's name, followed by its options.
void inspect_unit(Dwarf_Die unit, BlindSpots& spots) {
  Dwarf_Attribute attribute;
  const std::string_view producer = or_empty(dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute)));
  const std::string_view path = or_empty(dwarf_diename(&unit));
  const std::string name(path.substr(path.rfind('/') + 1));
  if (!has_part(producer, "tsan-distinguish-volatile") || dwarf_srclang(&unit) == DW_LANG_Mips_Assembler) {
    spots.foreign_code.insert(name);
  } else if (!producer.starts_with("GNU ")) {
    spots.has_clang_unit = true;
    if (!has_part(producer, "__SHMCHECK_EXPOSED__")) spots.unexposed_clang_units.insert(name);
    if (has_part(producer, "SHMCHECK_X86_BARRIERS ") || has_part(producer, "SHMCHECK_X86_BARRIERS=1 "))
      spots.units_with_x86_barriers.insert(name);
  } else if (!has_part(producer, "shmcheck_gcc.so")) {
    spots.units_without_plugin.insert(name);
    // As in "GNU C17 14.2.0 -g".
    const std::string_view version = producer.substr(producer.find(' ', std::string_view("GNU ").size()) + 1);
    spots.versions_without_plugin.emplace(version.substr(0, version.find('.')));
  } else if (has_part(producer, "shmcheck_gcc-x86-barriers")) {
    spots.units_with_x86_barriers.insert(name);
  }
}

/// Whether the symbol is one that the C and C++ libraries link into a program.
bool is_reserved_name(std::string_view name) {
  if (!name.starts_with("_Z"))
    return has_prefix_among(name, {"_", "atexit", "at_quick_exit", "pthread_atfork"});
  // After the qualifiers comes the outermost name. Reserved: std, thunks, guards, new, delete and `__*`.
  const bool has_length = name.find_first_not_of("_ZNKVRO") == name.find_first_of("123456789");
  if (has_length) return name.substr(name.find_first_of("123456789")).find("__") <= 2;
  return has_prefix_among(name.substr(std::min(name.find_first_not_of("_ZNKVRO"), name.size())),
                          {"S", "T", "G", "nw", "na", "dl", "da"});
}

void inspect_function_without_unit(std::string_view name, BlindSpots& spots) {
  if (!is_reserved_name(name)) spots.foreign_code.emplace(name);
  if (name.starts_with("_Z") || name.starts_with("__cxa_") || name.starts_with("__dynamic_cast"))
    spots.has_cxx_library = true;
}

template <class Entry>
std::span<const Entry> entries_of(Elf_Scn* section) {
  const Elf_Data* data = elf_getdata(section, nullptr);
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const Entry*>(data->d_buf), data->d_size / sizeof(Entry)};
}

/// Finds object files without debug information by their global functions. The linker has made those
/// symbols local, and lists them after the last STT_FILE entry.
void inspect_symbols(Elf* elf, Elf_Scn* section, std::span<const AddressRange> described, BlindSpots& spots) {
  const std::span<const Elf64_Sym> symbols = entries_of<Elf64_Sym>(section);
  for (auto symbol = symbols.rbegin(); symbol != symbols.rend(); ++symbol) {
    if (ELF64_ST_TYPE(symbol->st_info) == STT_FILE) break;
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF) continue;
    if (std::ranges::any_of(described, [&](AddressRange range) { return range.contains(symbol->st_value); }))
      continue;
    inspect_function_without_unit(or_empty(elf_strptr(elf, elf64_getshdr(section)->sh_link, symbol->st_name)),
                                  spots);
  }
}

void inspect_libraries(Elf* elf, Elf_Scn* section, BlindSpots& spots) {
  for (const Elf64_Dyn& tag : entries_of<Elf64_Dyn>(section)) {
    if (tag.d_tag != DT_NEEDED) continue;
    const std::string_view name = or_empty(elf_strptr(elf, elf64_getshdr(section)->sh_link, tag.d_un.d_val));
    // The simulator's models replace these libraries.
    if (!has_prefix_among(name, {"libshmcheck_imports.", "libc.", "libm.", "libpthread.", "librt.", "libdl.",
                                 "libatomic.", "libgomp.", "libomp.", "ld-linux"}))
      spots.foreign_code.emplace(name);
  }
}

void inspect_plugin_notes(Elf_Scn* section, BlindSpots& spots) {
  const std::span<const char> bytes = entries_of<char>(section);
  for (auto start = bytes.begin(); start != bytes.end();) {
    const auto end = std::find(start, bytes.end(), '\0');
    spots.assembly_places.emplace(start, end);
    start = end == bytes.end() ? end : end + 1;
  }
}

void inspect_program(const Program& program, BlindSpots& spots) {
  const AddressRange compiler_libraries = program.file.compiler_libraries();
  for (const ElfFile::Symbol& function : program.functions) {
    spots.has_locales |= function.name.starts_with("_ZNSt6locale");
  }
  const std::vector<Dwarf_Die> units = program.file.compile_units();
  std::vector<AddressRange> described;
  for (const Dwarf_Die& unit : units) {
    std::vector<AddressRange> ranges = code_ranges(unit);
    std::erase_if(ranges, [&](AddressRange range) { return compiler_libraries.contains(range.begin); });
    if (!ranges.empty()) inspect_unit(unit, spots);
    described.insert(described.end(), ranges.begin(), ranges.end());
  }

  Elf* elf = dwarf_getelf(dwarf_cu_getdwarf(units.front().cu));
  std::size_t section_names = 0;
  elf_getshdrstrndx(elf, &section_names);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    const Elf64_Shdr* header = elf64_getshdr(section);
    if (header == nullptr) continue;
    if (header->sh_type == SHT_SYMTAB) inspect_symbols(elf, section, described, spots);
    if (header->sh_type == SHT_DYNAMIC) inspect_libraries(elf, section, spots);
    if (or_empty(elf_strptr(elf, section_names, header->sh_name)) == ".shmcheck.unseen")
      inspect_plugin_notes(section, spots);
  }
  spots.has_cxx_library_without_hooks |= spots.has_cxx_library && !program.cxx_library().has_hooks();
}

std::string short_list(const Names& names) {
  constexpr std::size_t max_shown = 5;
  const std::size_t shown = std::min(names.size(), max_shown);
  const std::string list = fmt::format(
      "{}", fmt::join(names.begin(), std::next(names.begin(), static_cast<std::ptrdiff_t>(shown)), ", "));
  return shown == names.size() ? list : fmt::format("{} and {} more", list, names.size() - shown);
}

}  // namespace

bool is_wholly_instrumented(const Programs& programs) {
  BlindSpots spots;
  for (const auto& program : programs) inspect_program(*program, spots);
  return spots.foreign_code.empty() && spots.assembly_places.empty() && spots.units_without_plugin.empty() &&
         !spots.has_clang_unit && !spots.has_cxx_library;
}

Unseen unseen_in(const Programs& programs) {
  BlindSpots spots;
  for (const auto& program : programs) inspect_program(*program, spots);
  std::vector<std::string> assumptions;
  std::vector<std::string> remedies;
  const auto add = [&](std::string_view what, const Names& names, std::string_view remedy) {
    if (names.empty()) return;
    assumptions.push_back(fmt::format("Accesses {} are not seen: {}.", what, short_list(names)));
    remedies.push_back(fmt::format("accesses in {} are not seen, so {}", short_list(names), remedy));
  };
  add("by code that `shmcheck cc` did not compile from C or C++", spots.foreign_code,
      "compile that from C or C++ with `shmcheck cc`");
  add("by inline assembly or processor intrinsics", spots.assembly_places,
      "build a portable variant of that code");
  add("by inline assembly, `f(*p)` or `*p = f()` with structs, where GCC ran without shmcheck's plugin,",
      spots.units_without_plugin,
      fmt::format("install GCC's plugin headers (on Debian gcc-{}-plugin-dev) and compile again",
                  fmt::join(spots.versions_without_plugin, "-plugin-dev, gcc-")));
  add("by inline assembly or processor intrinsics, where an earlier shmcheck ran Clang,",
      spots.unexposed_clang_units, "compile that again");
  if (spots.has_cxx_library_without_hooks) {
    assumptions.emplace_back("Accesses by the compiled C++ library are not seen.");
    remedies.emplace_back(
        "accesses by the C++ library are not seen, so link a libstdc++.a built for plain x86-64");
  } else if (spots.has_locales) {
    assumptions.emplace_back(
        "Accesses by the C++ library to its own variables, such as `std::cout` and the classic locale, are "
        "not seen.");
  }
  if (!spots.units_with_x86_barriers.empty()) {
    assumptions.push_back(fmt::format("A compiler barrier acquires and releases, as only on x86, in: {}.",
                                      short_list(spots.units_with_x86_barriers)));
  }
  return {std::move(assumptions), std::move(remedies)};
}

}  // namespace shmcheck::sim
