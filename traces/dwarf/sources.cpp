// Undoes the ways in which compilers split a path between the build directory and the rest.
#include "shmcheck/traces/dwarf/sources.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>

namespace shmcheck::traces::dwarf {
namespace {

/// A compiler may be installed anywhere, but its own folders keep their names.
bool is_system_header(std::string_view path) {
  const auto folders = {"/usr/include/", "/include/c++/", "/lib/gcc/", "/lib64/gcc/", "/lib/clang/"};
  return path.starts_with("/usr/lib/") || std::ranges::any_of(folders, [&](const char* folder) {
           return path.find(folder) != std::string_view::npos;
         });
}

}  // namespace

SourceFile source_file(Dwarf_Die entry, std::string_view path) {
  Dwarf_Die unit;
  if (path.empty() || dwarf_diecu(&entry, &unit, nullptr, nullptr) == nullptr) return {};
  Dwarf_Attribute attribute;
  const char* recorded_directory = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  const std::filesystem::path directory = recorded_directory != nullptr ? recorded_directory : "";
  const std::filesystem::path main_file = name_of(unit);
  const std::filesystem::path absolute = (directory / path).lexically_normal();

  SourceFile file{absolute, absolute};
  file.is_users = !is_system_header(file.name) && absolute.filename() != "shmcheck_prelude.h";
  if (absolute == (directory / main_file).lexically_normal()) {
    file.name = main_file;
  } else if (main_file.is_relative() &&
             (!path.starts_with('/') || path.starts_with((directory / "").native()))) {
    file.name = absolute.lexically_proximate(directory);
  }
  return file;
}

model::Route route_through(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const auto has_any = [name](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(
        parts, [name](std::string_view part) { return name.find(part) != std::string_view::npos; });
  };
  // These count references.
  if (has_any({"atomicity", "shared_ptr"})) return model::Route::Library;
  if (has_any({"mutex", "_lock", "gthr", "condition", "semaphore", "latch", "barrier", "wait"}))
    return model::Route::Locks;
  const bool is_for_atomics =
      has_any({"atomic", "shmcheck_prelude"}) || path.find("/atomic/") != std::string_view::npos;
  return is_for_atomics ? model::Route::Atomics : model::Route::Library;
}

bool is_runtime_symbol(std::string_view name) {
  if (name.starts_with("_Z"))
    return name.substr(std::min(name.find_first_not_of("_ZNKRO"), name.size())).starts_with("8shmcheck");
  return name.starts_with("MPI") || name.starts_with("PMPI_");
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
