// Tells, from DWARF, which bytes of a frame a pointer into it may reach.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "shmcheck/sim/arch/places.hpp"
#include "shmcheck/traces/host/elf_file.hpp"

namespace shmcheck::sim::arch {

/// Without debug information there are no variables, and every pointer reaches the whole frame.
struct FrameLayout {
  struct Variable {
    Places places;
    bool holds_array = false;
    /// Valid as long as the file is open.
    Dwarf_Die type{};
  };

  std::vector<Variable> variables;
  /// Those that are in these places for only a part of the function.
  std::vector<Variable> passing_variables;
  bool is_optimised = false;

  /// Adds the bytes that a pointer derived from the address of `root` may reach.
  void add_reach(Place root, std::vector<Places>& reach) const;
  void add_arrays(std::vector<Places>& reach) const;
};

class FrameLayouts {
 public:
  explicit FrameLayouts(const ElfFile& file) : unread_units_(file.compile_units()) {}

  FrameLayout of_function(std::uint64_t entry);

 private:
  std::vector<Dwarf_Die> unread_units_;
  std::map<std::uint64_t, Dwarf_Die> functions_;
};

}  // namespace shmcheck::sim::arch
