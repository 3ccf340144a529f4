#include "shmcheck/sim/arch/frame_layout.hpp"

#include <dwarf.h>

#include <optional>

namespace shmcheck::sim::arch {
namespace {

constexpr Place saved_rbp_place = -16;

std::optional<Dwarf_Die> type_of(Dwarf_Die entry) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type) == nullptr) return {};
  return type;
}

std::vector<Dwarf_Die> children_of(Dwarf_Die parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
    children.push_back(child);
  }
  return children;
}

bool holds_array(Dwarf_Die type) {
  if (dwarf_peel_type(&type, &type) != 0) return true;
  const int tag = dwarf_tag(&type);
  if (tag != DW_TAG_structure_type && tag != DW_TAG_class_type && tag != DW_TAG_union_type) {
    return tag == DW_TAG_array_type;
  }
  if (dwarf_hasattr(&type, DW_AT_declaration) != 0) return true;
  return std::ranges::any_of(children_of(type), [](Dwarf_Die part) {
    if (dwarf_hasattr(&part, DW_AT_data_member_location) == 0 && dwarf_tag(&part) != DW_TAG_member)
      return false;
    const auto part_type = type_of(part);
    const bool is_static = dwarf_hasattr(&part, DW_AT_declaration) != 0;
    return !is_static && (!part_type || holds_array(*part_type));
  });
}

/// The location in an attribute, if it is one operation that holds throughout the function.
const Dwarf_Op* fixed_location(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  const bool found = dwarf_getlocation(dwarf_attr(&entry, name, &attribute), &operations, &count) == 0;
  return found && count == 1 ? operations : nullptr;
}

bool has_location_list(Dwarf_Die variable) {
  Dwarf_Attribute attribute;
  return dwarf_attr(&variable, DW_AT_location, &attribute) != nullptr &&
         (dwarf_hasform(&attribute, DW_FORM_sec_offset) || dwarf_hasform(&attribute, DW_FORM_loclistx));
}

/// Where in the frame the variable begins, for each part of the function in which all of it is there.
std::vector<Place> places_in_frame(Dwarf_Die variable, Place frame_base) {
  Dwarf_Attribute attribute;
  if (dwarf_attr(&variable, DW_AT_location, &attribute) == nullptr) return {};
  std::vector<Place> places;
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  Dwarf_Op* location = nullptr;
  std::size_t count = 0;
  for (std::ptrdiff_t next = 0;
       (next = dwarf_getlocations(&attribute, next, &base, &begin, &end, &location, &count)) > 0;) {
    if (count != 1) continue;
    if (location->atom == DW_OP_fbreg) places.push_back(frame_base + static_cast<Place>(location->number));
    // rbp is known to be the frame pointer only where it is the frame's base.
    if (location->atom == DW_OP_breg6 && frame_base == saved_rbp_place)
      places.push_back(saved_rbp_place + static_cast<Place>(location->number));
  }
  return places;
}

void add_variables(Dwarf_Die scope, Place frame_base, FrameLayout& layout) {
  for (Dwarf_Die entry : children_of(scope)) {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
      add_variables(entry, frame_base, layout);
    // Both compilers write call sites and location lists only when they optimise.
    layout.is_optimised |= tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site;
    if (tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) continue;
    layout.is_optimised |= has_location_list(entry);

    auto type = type_of(entry);
    Dwarf_Word size = 0;
    if (!type || dwarf_aggregate_size(&*type, &size) != 0 || size == 0) continue;
    auto& variables = has_location_list(entry) ? layout.passing_variables : layout.variables;
    for (const Place begin : places_in_frame(entry, frame_base))
      variables.push_back({{begin, begin + static_cast<Place>(size)}, holds_array(*type), *type});
  }
}

}  // namespace

void FrameLayout::add_arrays(std::vector<Places>& reach) const {
  for (const Variable& variable : variables) {
    if (variable.holds_array) reach.push_back(variable.places);
  }
}

void FrameLayout::add_reach(Place root, std::vector<Places>& reach) const {
  constexpr Places whole_frame{lowest_place, 0};
  bool is_named = false;
  Places gap = whole_frame;
  for (const auto& [places, is_array, type] : variables) {
    is_named |= places.contains(root);
    // A pointer may start one past the end of an array.
    if (places.contains(root) || (is_array && places.end == root)) reach.push_back(places);
    if (places.end <= root) gap.begin = std::max(gap.begin, places.end);
    if (places.begin > root) gap.end = std::min(gap.end, places.begin);
  }
  // A temporary ends where the next variable begins, unless an optimiser has made them share a slot.
  if (!is_named) reach.push_back(is_optimised ? whole_frame : gap);
  if (!is_named || !is_optimised) return;

  // An optimiser may fold an index into the base address, which then lies outside the array that it indexes.
  add_arrays(reach);
  Place unnamed_from = lowest_place;
  for (const Variable& variable : variables) {
    if (unnamed_from < variable.places.begin) reach.push_back({unnamed_from, variable.places.begin});
    unnamed_from = std::max(unnamed_from, variable.places.end);
  }
  reach.push_back({unnamed_from, 0});
}

FrameLayout FrameLayouts::of_function(std::uint64_t entry) {
  for (auto unit = unread_units_.begin(); !functions_.contains(entry) && unit != unread_units_.end();) {
    if (dwarf_haspc(&*unit, entry) != 1) {
      ++unit;
      continue;
    }
    const auto remember = [](Dwarf_Die* function, void* index) -> int {
      for (const AddressRange range : code_ranges(*function)) {
        static_cast<decltype(functions_)*>(index)->emplace(range.begin, *function);
      }
      return DWARF_CB_OK;
    };
    dwarf_getfuncs(&*unit, remember, &functions_, 0);
    unit = unread_units_.erase(unit);
  }

  FrameLayout layout;
  const auto function = functions_.find(entry);
  if (function == functions_.end()) return layout;
  const Dwarf_Op* base = fixed_location(function->second, DW_AT_frame_base);
  if (base == nullptr || (base->atom != DW_OP_call_frame_cfa && base->atom != DW_OP_reg6)) return layout;
  add_variables(function->second, base->atom == DW_OP_reg6 ? saved_rbp_place : 0, layout);
  std::ranges::sort(layout.variables, {}, [](const auto& variable) { return variable.places.begin; });
  return layout;
}

}  // namespace shmcheck::sim::arch
