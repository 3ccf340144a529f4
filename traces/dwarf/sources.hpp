// The source files that debug information names: whose they are, and what the user calls them.
#pragma once

#include <string>
#include <string_view>

#include "shmcheck/model/records/symbols.hpp"
#include "shmcheck/traces/dwarf/entries.hpp"

namespace shmcheck::traces::dwarf {

struct SourceFile {
  /// As the compiler was given it.
  std::string name;
  std::string absolute_path;
  /// False for a system header, shmcheck's forced include, and an unknown file.
  bool is_users = false;
};

/// `path` is as the unit of `entry` records it.
SourceFile source_file(Dwarf_Die entry, std::string_view path);

/// What a file that is not the user's is for.
model::Route route_through(std::string_view path);

/// Whether a function is in namespace `shmcheck`, or is one of MPI's.
bool is_runtime_symbol(std::string_view name);

/// Whether `name[` appears in source text, as a whole word.
bool is_subscripted(std::string_view source, std::string_view name);

}  // namespace shmcheck::traces::dwarf
