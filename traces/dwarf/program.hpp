// One program's debug information, and what it says about each instruction.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "shmcheck/traces/dwarf/types.hpp"
#include "shmcheck/traces/host/elf_file.hpp"

namespace shmcheck::traces::dwarf {

struct Variable {
  std::string_view name;
  const Type* type = nullptr;
  Expression location;
};

struct Global {
  std::string_view name;
  const Type* type = nullptr;
  /// In the file, without the load bias.
  std::uint64_t address = 0;
};

/// How to get from a frame to its caller's.
struct UnwindRules {
  Expression cfa;
  /// Empty for a register that the function has not touched.
  std::array<Expression, register_count> saved;
};

struct Instruction {
  /// The innermost line that is the user's, among the calls inlined here.
  std::optional<model::Site> site;
  std::string source_path;
  /// The user's variables in scope, innermost first.
  std::vector<Variable> variables;
  Expression frame_base;
  UnwindRules unwind;
};

class Program {
 public:
  /// A file that cannot be read gives a program about which nothing is known.
  explicit Program(const std::string& path);

  /// `pc` is an address in the file.
  const Instruction& at(std::uint64_t pc);

  /// The user's variable of static storage that starts last at or before an address in the file.
  [[nodiscard]] const Global* global_before(std::uint64_t address) const;
  [[nodiscard]] const std::vector<Global>& globals_with_pointers() const { return globals_with_pointers_; }

  /// Whether the source file of `instruction` uses a pointer of that name as an array.
  bool subscripts(const Instruction& instruction, std::string_view pointer);

 private:
  struct Function {
    std::uint64_t end = 0;
    Dwarf_Die entry;
  };

  void index(Dwarf_Die parent);
  void index_global(Dwarf_Die entry);
  void describe_scopes(Dwarf_Die function, std::uint64_t pc, Instruction& instruction);
  void add_variables(Dwarf_Die scope, std::uint64_t pc, std::uint64_t line, Instruction& instruction);
  [[nodiscard]] UnwindRules unwind_rules(std::uint64_t pc) const;

  std::optional<ElfFile> file_;
  std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> call_frames_{nullptr, dwarf_cfi_end};
  Types types_;
  /// By the start of each range of code. Clang writes no .debug_aranges, which libdw's look-up needs.
  std::map<std::uint64_t, Function> functions_;
  std::map<std::uint64_t, Global> globals_;
  std::vector<Global> globals_with_pointers_;
  std::unordered_map<std::uint64_t, Instruction> instructions_;
  std::map<std::pair<std::string, std::string_view>, bool> subscripted_;
};

}  // namespace shmcheck::traces::dwarf
