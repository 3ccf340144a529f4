// Undoes the ways in which compilers split a path between the build directory and the rest.
#include "shmcheck/traces/dwarf/sources.hpp"

#include <cctype>
#include <filesystem>

namespace shmcheck::traces::dwarf {

SourceFile source_file(Dwarf_Die entry, std::string_view path) {
  Dwarf_Die unit;
  if (path.empty() || dwarf_diecu(&entry, &unit, nullptr, nullptr) == nullptr) return {};
  Dwarf_Attribute attribute;
  const char* recorded_directory = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  const std::filesystem::path directory = recorded_directory != nullptr ? recorded_directory : "";
  const std::filesystem::path main_file = name_of(unit);
  const std::filesystem::path absolute = (directory / path).lexically_normal();

  SourceFile file{absolute, absolute};
  file.is_users = !file.name.starts_with("/usr/include/") && !file.name.starts_with("/usr/lib/") &&
                  absolute.filename() != "shmcheck_prelude.h";
  if (absolute == (directory / main_file).lexically_normal()) {
    file.name = main_file;
  } else if (main_file.is_relative() &&
             (!path.starts_with('/') || path.starts_with((directory / "").native()))) {
    file.name = absolute.lexically_proximate(directory);
  }
  return file;
}

bool is_subscripted(std::string_view source, std::string_view name) {
  const std::string wanted = std::string(name) + "[";
  for (auto at = source.find(wanted); at != std::string_view::npos; at = source.find(wanted, at + 1)) {
    const unsigned char before = at == 0 ? ' ' : source[at - 1];
    if (std::isalnum(before) == 0 && before != '_') return true;
  }
  return false;
}

}  // namespace shmcheck::traces::dwarf
