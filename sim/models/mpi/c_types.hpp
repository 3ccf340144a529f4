// The types of a program's variables, reduced to where their numbers lie.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "shmcheck/traces/host/elf_file.hpp"

namespace shmcheck::sim::mpi {

/// Signedness is left out, since it changes no bits in a message. A complex number is two real ones.
struct Scalar {
  bool is_real = false;
  std::uint64_t bytes = 0;

  bool operator==(const Scalar&) const = default;
};

/// One with none of a scalar, an element or members may hold anything, as a union or an array of characters
/// does.
struct CType {
  std::string name;
  std::uint64_t bytes = 0;
  Scalar scalar;
  const CType* element = nullptr;
  std::vector<std::pair<std::uint64_t, const CType*>> members;

  /// The name of a number among these bytes that is not as wanted, if there is one. A `wanted` without bytes
  /// takes any number that lies wholly among them.
  std::string_view other_than(Scalar wanted, std::uint64_t offset, std::uint64_t size) const;
};

/// The types of one build. They outlast its file.
class CTypes {
 public:
  const CType* of(Dwarf_Die type);
  /// Of the variable at this address in the file; null if the debug information has none.
  const CType* of_static(const ElfFile& file, std::uint64_t address);

 private:
  void index_statics(Dwarf_Die scope);

  /// By the offset of their entry.
  std::map<Dwarf_Off, CType> types_;
  /// The offset of each static variable's type, for the units that have been read.
  std::map<std::uint64_t, Dwarf_Off> statics_;
  std::map<std::uint64_t, const CType*> static_types_;
  std::size_t units_read_ = 0;
};

}  // namespace shmcheck::sim::mpi
