// libdw's debugging information entries and their attributes, as C++ values.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <optional>
#include <string_view>
#include <vector>

#include "shmcheck/traces/dwarf/expression.hpp"

namespace shmcheck::traces::dwarf {

// Attributes are also looked up in an entry's declaration and in its abstract origin.

std::vector<Dwarf_Die> children(Dwarf_Die entry);
int tag_of(Dwarf_Die entry);
/// Empty if the entry has none.
std::string_view name_of(Dwarf_Die entry);
std::optional<Dwarf_Die> type_entry_of(Dwarf_Die entry);
std::optional<std::uint64_t> number_of(Dwarf_Die entry, unsigned attribute);
/// The path that an attribute such as `DW_AT_call_file` refers to; empty if there is none.
std::string_view file_of(Dwarf_Die entry, unsigned attribute);
/// The expression that a location or location list gives at `pc`; empty if there is none.
Expression expression_of(Dwarf_Die entry, unsigned attribute, std::uint64_t pc);
/// The first place in the frame that a variable's location list gives for all of it; empty if there is none.
Expression place_in_frame(Dwarf_Die variable);

/// Names such as `__lock` and `_M_i` belong to the implementation, and mean nothing to the user.
bool is_reserved(std::string_view name);

}  // namespace shmcheck::traces::dwarf
