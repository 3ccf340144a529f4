#include "shmcheck/sim/load/imports.hpp"

#include <stdexcept>
#include <string>

namespace shmcheck::sim {

const Import* Imports::find(std::string_view name) const {
  if (const auto found = imports_.find(name); found != imports_.end()) return &found->second;
  // Clang 16 and later call memcpy, memmove and memset under the sanitizer's prefix.
  if (name.starts_with("__tsan_mem")) return find(name.substr(std::string_view("__tsan_").size()));
  // glibc's headers pick a variant for the standard that the program is compiled for, as in __isoc23_strtol.
  if (name.starts_with("__isoc") && name.find('_', 2) != std::string_view::npos)
    return find(name.substr(name.find('_', 2) + 1));
  return nullptr;
}

void Imports::add(std::string_view name, Import import) {
  import.name = name;
  if (!imports_.emplace(name, import).second) throw std::logic_error("two models of " + std::string(name));
}

}  // namespace shmcheck::sim
