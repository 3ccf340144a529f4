// One program's debug information, and what it says about each instruction.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>

#include "shmcheck/model/records/symbols.hpp"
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
  /// The code that is inlined into that line here, or without a `site` all of it.
  model::Route route = model::Route::Library;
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
  const Global* global_before(std::uint64_t address);
  const std::vector<Global>& globals_with_pointers();

  [[nodiscard]] const std::optional<ElfFile>& file() const { return file_; }
  const std::vector<ElfFile::Symbol>& function_symbols();
  /// Whether the instruction is in a function of shmcheck's own runtime.
  bool is_in_runtime(std::uint64_t pc);
  /// Adds the lines from which the unit that holds `pc` has code, for the files that `lines` has.
  void add_lines_with_code(std::uint64_t pc, std::map<std::string, std::set<std::uint32_t>>& lines);

  /// Whether the source file of `instruction` uses a pointer of that name as an array.
  bool subscripts(const Instruction& instruction, std::string_view pointer);

 private:
  struct Function {
    std::uint64_t end = 0;
    Dwarf_Die entry;
  };

  /// Every check asks for a few lines, and reading a unit of C++ is slow. So each is read on first use.
  struct Unit {
    Dwarf_Die entry;
    std::vector<AddressRange> code;
    bool has_indexed_functions = false;
    bool has_listed_lines = false;
  };

  Unit* unit_at(std::uint64_t pc);
  void index_functions(Dwarf_Die parent);
  void index_globals();
  void index_globals(Dwarf_Die parent);
  void index_global(Dwarf_Die entry);
  void describe_scopes(Dwarf_Die function, std::uint64_t pc, Instruction& instruction);
  void add_variables(Dwarf_Die scope, std::uint64_t pc, std::uint64_t line, Instruction& instruction);
  [[nodiscard]] UnwindRules unwind_rules(std::uint64_t pc) const;

  std::optional<ElfFile> file_;
  std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> call_frames_{nullptr, dwarf_cfi_end};
  Types types_;
  std::vector<Unit> units_;
  std::vector<ElfFile::Symbol> function_symbols_;
  bool has_indexed_globals_ = false;
  /// By the start of each range of code. Clang writes no .debug_aranges, which libdw's look-up needs.
  std::map<std::uint64_t, Function> functions_;
  std::map<std::uint64_t, Global> globals_;
  std::vector<Global> globals_with_pointers_;
  std::unordered_map<std::uint64_t, Instruction> instructions_;
  std::map<std::pair<std::string, std::string_view>, bool> subscripted_;
};

}  // namespace shmcheck::traces::dwarf
