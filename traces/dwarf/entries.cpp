// Thin wrappers around libdw.
#include "shmcheck/traces/dwarf/entries.hpp"

#include <span>

namespace shmcheck::traces::dwarf {
namespace {

std::string_view or_empty(const char* text) { return text != nullptr ? text : ""; }

}  // namespace

std::vector<Dwarf_Die> children(Dwarf_Die entry) {
  std::vector<Dwarf_Die> result;
  Dwarf_Die child;
  for (int end = dwarf_child(&entry, &child); end == 0; end = dwarf_siblingof(&child, &child))
    result.push_back(child);
  return result;
}

int tag_of(Dwarf_Die entry) { return dwarf_tag(&entry); }

std::string_view name_of(Dwarf_Die entry) { return or_empty(dwarf_diename(&entry)); }

std::optional<Dwarf_Die> type_entry_of(Dwarf_Die entry) {
  Dwarf_Attribute found;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &found), &type) == nullptr)
    return std::nullopt;
  return type;
}

std::optional<std::uint64_t> number_of(Dwarf_Die entry, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&entry, attribute, &found), &number) != 0) return std::nullopt;
  return number;
}

std::string_view file_of(Dwarf_Die entry, unsigned attribute) {
  // dwarf_decl_file takes file 0 for none, but in DWARF 5 Clang uses it for the main file.
  Dwarf_Attribute found;
  Dwarf_Word index = 0;
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  std::size_t count = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&entry, attribute, &found), &index) != 0 ||
      dwarf_cu_die(found.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) == nullptr ||
      dwarf_getsrcfiles(&unit, &files, &count) != 0) {
    return "";
  }
  return or_empty(dwarf_filesrc(files, index, nullptr, nullptr));
}

Expression expression_of(Dwarf_Die entry, unsigned attribute, std::uint64_t pc) {
  Dwarf_Attribute found;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_getlocation_addr(dwarf_attr(&entry, attribute, &found), pc, &operations, &count, 1) != 1)
    return {};
  Expression expression;
  for (const Dwarf_Op& operation : std::span(operations, count)) {
    Dwarf_Attribute indexed;
    Dwarf_Addr address = 0;
    if (operation.atom == DW_OP_addrx && dwarf_getlocation_attr(&found, &operation, &indexed) == 0 &&
        dwarf_formaddr(&indexed, &address) == 0) {
      expression.push_back({DW_OP_addr, address});
    } else {
      expression.push_back({operation.atom, operation.number, operation.number2});
    }
  }
  return expression;
}

Expression place_in_frame(Dwarf_Die variable) {
  Dwarf_Attribute list;
  if (dwarf_attr(&variable, DW_AT_location, &list) == nullptr) return {};
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  Dwarf_Op* first = nullptr;
  std::size_t count = 0;
  for (std::ptrdiff_t next = 0;
       (next = dwarf_getlocations(&list, next, &base, &begin, &end, &first, &count)) > 0;) {
    if (count == 1 && (first->atom == DW_OP_fbreg || first->atom == DW_OP_breg6))
      return {{first->atom, first->number}};
  }
  return {};
}

bool is_reserved(std::string_view name) {
  return name.starts_with("_vptr") ||
         (name.size() > 1 && name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z')));
}

}  // namespace shmcheck::traces::dwarf
