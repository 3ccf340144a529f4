// `dlopen` and `dlsym`, for the libraries in the program's table. toolchain/loaded_libraries.hpp makes that.
#include <dlfcn.h>

#include <algorithm>
#include <filesystem>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/base/library_table.hpp"
#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"

namespace shmcheck::sim::libc {
namespace {

ThreadLocal<char*> loader_error;

void* fail_to_load(std::string_view message) {
  loader_error.get() = duplicate(message, "dlerror");
  return nullptr;
}

std::span<const LibraryEntry> library_table() {
  const Image& image = this_image();
  const auto& variables = image.program().variables;
  const auto table = std::ranges::find(variables, library_table_symbol, &ElfFile::Symbol::name);
  if (table == variables.end()) return {};
  return {layout::pointer<const LibraryEntry>(image.bias() + table->range.begin),
          layout::pointer<const LibraryEntry>(image.bias() + table->range.end)};
}

/// Empty if there is no such file.
std::string_view real_path_of(std::string_view path) {
  const int saved_errno = errno;
  std::error_code ignored;
  const std::string_view real = keep_text(std::filesystem::canonical(host_path(path), ignored).native());
  errno = saved_errno;
  return real;
}

const void* open_library(const char* name, int flags) {
  if (name == nullptr || (flags & RTLD_NOLOAD) != 0)
    unsupported("dlopen of the program itself, or with RTLD_NOLOAD,");
  const std::string_view given = read_string(name, "dlopen");
  if (given.find('/') == std::string_view::npos) unsupported(text("the search for the library {}", given));
  const std::string_view path = real_path_of(given);
  if (path.empty())
    return fail_to_load(text("{}: cannot open shared object file: No such file or directory", given));
  const std::span<const LibraryEntry> table = library_table();
  const auto first = std::ranges::find(table, path, &LibraryEntry::path);
  if (first == table.end()) unsupported(text("{}{}{}", missing_library_prefix, path, missing_library_suffix));
  assume("An opened library binds its own names first, and a constructor with a priority runs at the start.");
  call_program(first->address);
  return &*first;
}

void* find_symbol(const LibraryEntry* library, const char* name) {
  const std::string_view wanted = read_string(name, "dlsym");
  const std::span<const LibraryEntry> table = library_table();
  if (library < table.data() || library >= table.data() + table.size())
    unsupported("dlsym with anything but a result of dlopen");
  for (const LibraryEntry* entry = library + 1;
       entry != table.data() + table.size() && entry->name != nullptr; ++entry) {
    if (entry->name == wanted) return entry->address;
  }
  assume("`dlsym` finds no thread-local, and nothing in the libraries that a library depends on.");
  return fail_to_load(text("{}: undefined symbol: {}", library->path, wanted));
}

}  // namespace

void add_dynamic_loading_imports(Imports& imports) {
  imports.model("dlopen", open_library);
  imports.model("dlsym", find_symbol);
  imports.model("dlerror", [] { return std::exchange(loader_error.get(), nullptr); });
  imports.model("dlclose", [] { return assume("`dlclose` leaves the library loaded."), 0; });
}

}  // namespace shmcheck::sim::libc
