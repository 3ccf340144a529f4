// Reads types from DWARF. The library classes that are looked through are libstdc++'s.
#include "shmcheck/traces/dwarf/types.hpp"

#include <algorithm>

namespace shmcheck::traces::dwarf {
namespace {

/// Without typedefs and qualifiers. `_Atomic` goes too: an atomic pointer can be followed.
std::optional<Dwarf_Die> bare_type_of(Dwarf_Die entry) {
  std::optional<Dwarf_Die> type = type_entry_of(entry);
  if (!type || dwarf_peel_type(&*type, &*type) != 0) return std::nullopt;
  return type;
}

/// None for whatever takes no whole bytes at a fixed place: methods, statics, bit-fields, virtual bases.
std::optional<std::uint64_t> offset_of(Dwarf_Die child) {
  if (tag_of(child) != DW_TAG_member && tag_of(child) != DW_TAG_inheritance) return std::nullopt;
  if (dwarf_hasattr(&child, DW_AT_bit_size) != 0 || dwarf_hasattr(&child, DW_AT_declaration) != 0)
    return std::nullopt;
  if (dwarf_hasattr(&child, DW_AT_data_member_location) == 0) return 0;
  return number_of(child, DW_AT_data_member_location);
}

struct Field {
  Dwarf_Die entry;
  std::uint64_t offset;
};

/// Searches bases and members in depth for a member of that name whose type has that tag.
std::optional<Field> find_field(Dwarf_Die record, std::string_view name, int tag) {
  for (const Dwarf_Die child : children(record)) {
    const auto offset = offset_of(child);
    const auto type = offset ? bare_type_of(child) : std::nullopt;
    if (!offset || !type) continue;
    if (name_of(child) == name && tag_of(*type) == tag) return Field{child, *offset};
    if (const auto field = find_field(*type, name, tag)) return Field{field->entry, *offset + field->offset};
  }
  return std::nullopt;
}

std::uint64_t element_count(Dwarf_Die subrange) {
  if (const auto count = number_of(subrange, DW_AT_count)) return *count;
  const auto last = number_of(subrange, DW_AT_upper_bound);
  return last ? *last + 1 : 0;
}

}  // namespace

bool is_open_ended(const Type& type) {
  if (type.shape == Shape::Array) return type.size == 0;
  return !type.members.empty() && is_open_ended(*type.members.back().type);
}

bool holds_pointers(const Type& type) {
  if (type.shape == Shape::Array) return holds_pointers(*type.element);
  return type.element != nullptr ||
         std::any_of(type.members.begin(), type.members.end(),
                     [](const Member& member) { return holds_pointers(*member.type); });
}

const Type* Types::of(Dwarf_Die entry) {
  std::optional<Dwarf_Die> bare = bare_type_of(entry);
  if (!bare) return &unknown_;
  // Entered before it is described, because a type can lead back to itself.
  const auto [slot, is_new] = types_.try_emplace(bare->addr);
  Type& type = slot->second;
  if (!is_new) return &type;
  Dwarf_Word size = 0;
  if (dwarf_aggregate_size(&*bare, &size) == 0) type.size = size;
  switch (const int tag = tag_of(*bare)) {
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
      type.shape = tag == DW_TAG_pointer_type ? Shape::Pointer : Shape::Reference;
      type.element = of(*bare);
      break;
    case DW_TAG_array_type: describe_array(*bare, type); break;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
      if (!describe_library_class(*bare, type)) describe_record(*bare, type);
      break;
    default: break;
  }
  return &type;
}

void Types::describe_array(Dwarf_Die entry, Type& type) {
  const Type* element = of(entry);
  const std::vector<Dwarf_Die> dimensions = children(entry);
  for (std::size_t depth = dimensions.size(); depth-- > 0;) {
    Type& array = depth == 0 ? type : types_[dimensions[depth].addr];
    array = {
        .shape = Shape::Array, .size = element_count(dimensions[depth]) * element->size, .element = element};
    element = &array;
  }
}

void Types::describe_record(Dwarf_Die entry, Type& type) {
  for (const Dwarf_Die child : children(entry)) {
    const auto offset = offset_of(child);
    if (!offset || is_reserved(name_of(child))) continue;
    const Member member{name_of(child), *offset, of(child)};
    type.members.push_back(member);
    type.shape = Shape::Record;
  }
}

bool Types::describe_library_class(Dwarf_Die entry, Type& type) {
  const std::string_view name = name_of(entry).substr(0, name_of(entry).find('<'));
  const auto holds = [&](Shape shape, std::string_view member, int tag) {
    const auto field = find_field(entry, member, tag);
    if (!field) return false;
    // From the entries, since the member's own type may still be in the making.
    const auto member_type = bare_type_of(field->entry);
    type.shape = shape;
    type.pointer_offset = field->offset;
    type.element = member_type ? of(*member_type) : &unknown_;
    return true;
  };
  const auto is_bounded_by = [&](std::string_view member, int tag) {
    const auto field = find_field(entry, member, tag);
    if (field) type.bound_offset = field->offset;
    return field.has_value();
  };
  if (name == "array") return holds(Shape::Array, "_M_elems", DW_TAG_array_type);
  if (name == "unique_ptr") return holds(Shape::Pointer, "_M_head_impl", DW_TAG_pointer_type);
  if (name == "shared_ptr") return holds(Shape::Pointer, "_M_ptr", DW_TAG_pointer_type);
  if (name == "vector")
    return is_bounded_by("_M_end_of_storage", DW_TAG_pointer_type) &&
           holds(Shape::Vector, "_M_start", DW_TAG_pointer_type);
  if (name == "span")
    return is_bounded_by("_M_extent_value", DW_TAG_base_type) &&
           holds(Shape::Span, "_M_ptr", DW_TAG_pointer_type);
  return false;
}

}  // namespace shmcheck::traces::dwarf
