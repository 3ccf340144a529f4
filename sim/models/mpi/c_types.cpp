#include "shmcheck/sim/models/mpi/c_types.hpp"

#include <dwarf.h>

#include <algorithm>

namespace shmcheck::sim::mpi {
namespace {

std::optional<Dwarf_Die> type_entry(Dwarf_Die entry) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type) == nullptr) return {};
  return type;
}

std::optional<Dwarf_Word> number_in(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number) != 0) return {};
  return number;
}

std::optional<Dwarf_Addr> static_address(Dwarf_Die variable) {
  Dwarf_Attribute location;
  Dwarf_Op* operation = nullptr;
  std::size_t count = 0;
  if (dwarf_getlocation(dwarf_attr(&variable, DW_AT_location, &location), &operation, &count) != 0 ||
      count != 1)
    return {};
  if (operation->atom == DW_OP_addr) return operation->number;
  Dwarf_Attribute indexed;
  Dwarf_Addr address = 0;
  if (operation->atom != DW_OP_addrx || dwarf_getlocation_attr(&location, operation, &indexed) != 0 ||
      dwarf_formaddr(&indexed, &address) != 0)
    return {};
  return address;
}

template <class Visitor>
void for_each_child(Dwarf_Die parent, Visitor visit) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0; status = dwarf_siblingof(&child, &child))
    visit(child);
}

}  // namespace

std::string_view CType::other_than(Scalar wanted, std::uint64_t offset, std::uint64_t size) const {
  if (scalar.bytes != 0) {
    const bool is_whole = offset % scalar.bytes == 0 && size % scalar.bytes == 0;
    return is_whole && (wanted.bytes == 0 || wanted == scalar) ? std::string_view() : name;
  }
  std::string_view other;
  const auto look_at = [&](const CType& part, std::uint64_t start) {
    const std::uint64_t begin = std::max(offset, start);
    const std::uint64_t end = std::min(offset + size, start + part.bytes);
    if (other.empty() && begin < end) other = part.other_than(wanted, begin - start, end - begin);
  };
  if (element != nullptr && element->bytes != 0) {
    // The elements between the first and the last are all alike.
    const std::uint64_t first = offset / element->bytes;
    for (const std::uint64_t index : {first, first + 1, (offset + size - 1) / element->bytes})
      look_at(*element, index * element->bytes);
  }
  for (const auto& [start, member] : members) look_at(*member, start);
  return other;
}

const CType* CTypes::of(Dwarf_Die type) {
  const bool is_peeled = dwarf_peel_type(&type, &type) == 0;
  const auto [known, is_new] = types_.try_emplace(dwarf_dieoffset(&type));
  CType& made = known->second;
  if (!is_new || !is_peeled || dwarf_aggregate_size(&type, &made.bytes) != 0) return &made;
  const int tag = dwarf_tag(&type);
  if (tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type || tag == DW_TAG_pointer_type) {
    const Dwarf_Word encoding = number_in(type, DW_AT_encoding).value_or(0);
    const char* name = dwarf_diename(&type);
    made.name = name != nullptr ? name : tag == DW_TAG_pointer_type ? "pointer" : "enumeration";
    if (made.bytes > 1)
      made.scalar = {encoding == DW_ATE_float || encoding == DW_ATE_complex_float,
                     encoding == DW_ATE_complex_float ? made.bytes / 2 : made.bytes};
  } else if (const std::optional<Dwarf_Die> element = type_entry(type); element && tag == DW_TAG_array_type) {
    made.element = of(*element);
  } else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) {
    for_each_child(type, [&](Dwarf_Die member) {
      const std::optional<Dwarf_Word> offset = number_in(member, DW_AT_data_member_location);
      const std::optional<Dwarf_Die> member_type = type_entry(member);
      if (offset && member_type && dwarf_hasattr(&member, DW_AT_bit_size) == 0)
        made.members.emplace_back(*offset, of(*member_type));
    });
  }
  return &made;
}

void CTypes::index_statics(Dwarf_Die scope) {
  for_each_child(scope, [&](Dwarf_Die entry) {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block)
      index_statics(entry);
    const std::optional<Dwarf_Addr> address = tag == DW_TAG_variable ? static_address(entry) : std::nullopt;
    std::optional<Dwarf_Die> type = address ? type_entry(entry) : std::nullopt;
    if (!address || !type) return;
    // The linker may give equal constants one address.
    if (!statics_.emplace(*address, dwarf_dieoffset(&*type)).second) static_types_[*address] = nullptr;
  });
}

// The program's own units come before the libraries', so those are seldom read.
const CType* CTypes::of_static(const ElfFile& file, std::uint64_t address) {
  if (const auto known = static_types_.find(address); known != static_types_.end()) return known->second;
  const std::vector<Dwarf_Die> units = file.compile_units();
  while (!statics_.contains(address) && units_read_ < units.size()) index_statics(units[units_read_++]);
  const auto found = statics_.find(address);
  Dwarf_Die type;
  const bool is_found = found != statics_.end() &&
                        dwarf_offdie(dwarf_cu_getdwarf(units[0].cu), found->second, &type) != nullptr;
  return static_types_.try_emplace(address, is_found ? of(type) : nullptr).first->second;
}

}  // namespace shmcheck::sim::mpi
