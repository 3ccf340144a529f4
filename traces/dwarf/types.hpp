// The program's types, reduced to what naming a range of bytes needs.
#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "shmcheck/traces/dwarf/entries.hpp"

namespace shmcheck::traces::dwarf {

struct Type;

struct Member {
  /// Empty for a base class and for an anonymous struct or union.
  std::string_view name;
  std::uint64_t offset = 0;
  const Type* type = nullptr;
};

enum class Shape : std::uint8_t {
  Opaque,     ///< A number, an atomic, or a type whose members are all the implementation's.
  Record,     ///< A struct, class or union.
  Array,      ///< Also `std::array`.
  Pointer,    ///< Also `std::unique_ptr` and `std::shared_ptr`.
  Reference,  ///<
  Vector,     ///< Its bound is a pointer to the end.
  Span,       ///< Its bound is a count.
};

struct Type {
  Shape shape = Shape::Opaque;
  /// 0 if unknown, as for `void` and a flexible array member.
  std::uint64_t size = 0;
  std::vector<Member> members;
  /// What an array or a container holds, or a pointer points to.
  const Type* element = nullptr;
  /// Where in a container or smart pointer its address and its bound are.
  std::uint64_t pointer_offset = 0;
  std::uint64_t bound_offset = 0;
};

/// Whether the type ends in a flexible array member, or is one.
bool is_open_ended(const Type& type);
bool holds_pointers(const Type& type);

class Types {
 public:
  /// The type of a variable or member, or what a type points to or holds. Lives as long as this.
  const Type* of(Dwarf_Die entry);

 private:
  void describe_array(Dwarf_Die entry, Type& type);
  void describe_record(Dwarf_Die entry, Type& type);
  bool describe_library_class(Dwarf_Die entry, Type& type);

  Type unknown_;
  /// By the address of their entry; the inner dimensions of an array by that of their subrange.
  std::unordered_map<const void*, Type> types_;
};

}  // namespace shmcheck::traces::dwarf
