// The variables of one function. Each is filled with the pattern of uninitialised memory where it is declared
// without a value, as plugin/unset.cc does for GCC. The fill of a whole frame (library/unset.cc) misses the
// second turn of a loop, and scalars that the optimiser keeps in registers.
#pragma once

#include <cstddef>
#include <set>
#include <string_view>
#include <unordered_map>

#include "shmcheck/sim/toolchain/clang/ir_builder.hpp"
#include "shmcheck/sim/toolchain/clang/ir_module.hpp"

namespace shmcheck::sim::ir {

class Locals {
 public:
  explicit Locals(const Module& module) : module_(module) {}

  /// Takes each line of the module in turn, once it has been written, and adds what must follow it.
  void follow(std::size_t line, Builder& code);

  /// A small struct is passed and returned by loading it as words, with its padding and its unset members.
  /// Each such load would make the run a followed one. If `line` is one, this writes it without the check.
  bool replace_struct_load(std::string_view line, Builder& code) const;

  /// Whether the value is the address of a variable of this function, or of a part of one, that nothing but
  /// inline assembly and intrinsics is given.
  [[nodiscard]] bool is_private(std::string_view address) const;

 private:
  void allocate(std::string_view name, std::string_view operands, Builder& code);
  void declare(std::size_t line, Builder& code);
  [[nodiscard]] bool is_set_at_once(std::size_t line, std::string_view name, std::string_view location) const;
  /// If `source` is in a variable, `name` is too.
  bool derive(std::string_view name, std::string_view source);

  const Module& module_;
  std::size_t first_line_ = 0;
  /// For each address in a variable, that of its start.
  std::unordered_map<std::string_view, std::string_view> variables_;
  /// Those of the addresses that stand for a whole struct. Optimised code has no loads from them.
  std::set<std::string_view> whole_structs_;
  bool is_optimised_ = false;
  /// Of those with a fixed size, by their addresses.
  std::unordered_map<std::string_view, std::string_view> types_;
  /// Those that may end up in registers.
  std::set<std::string_view> filled_scalars_;
};

}  // namespace shmcheck::sim::ir
