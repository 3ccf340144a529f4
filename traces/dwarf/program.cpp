// Indexes a program's functions and globals, and describes its instructions, on demand.
#include "shmcheck/traces/dwarf/program.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <span>
#include <sstream>
#include <utility>

#include "shmcheck/traces/dwarf/sources.hpp"

namespace shmcheck::traces::dwarf {
namespace {

/// Clang names the function that it makes of an OpenMP region after nothing in the source.
std::string function_name(Dwarf_Die function) {
  const std::string_view name = name_of(function);
  return name.starts_with(".omp") ? "an OpenMP region" : std::string(name);
}

/// The function, then each block and inlined call inside it that holds `pc`.
std::vector<Dwarf_Die> scopes_at(Dwarf_Die function, std::uint64_t pc) {
  std::vector<Dwarf_Die> scopes{function};
  for (std::size_t depth = 0; depth < scopes.size(); ++depth) {
    for (Dwarf_Die child : children(scopes[depth])) {
      const int tag = tag_of(child);
      if ((tag != DW_TAG_lexical_block && tag != DW_TAG_inlined_subroutine) || dwarf_haspc(&child, pc) != 1)
        continue;
      scopes.push_back(child);
      break;
    }
  }
  return scopes;
}

Expression copy_of(const Dwarf_Op* operations, std::size_t count) {
  Expression expression;
  for (const Dwarf_Op& operation : std::span(operations, count)) {
    expression.push_back({operation.atom, operation.number, operation.number2});
  }
  return expression;
}

}  // namespace

Program::Program(const std::string& path) : file_(ElfFile::try_open(path)) {
  if (!file_) return;
  call_frames_.reset(dwarf_getcfi_elf(file_->elf()));
  const AddressRange libraries = file_->compiler_libraries();
  const auto is_in_library = [&](AddressRange code) { return libraries.contains(code.begin); };
  for (const Dwarf_Die& unit : file_->compile_units()) {
    std::vector<AddressRange> code = code_ranges(unit);
    if (std::ranges::none_of(code, is_in_library)) units_.push_back({unit, std::move(code)});
  }
}

Program::Unit* Program::unit_at(std::uint64_t pc) {
  const auto found = std::ranges::find_if(units_, [pc](const Unit& unit) {
    return std::ranges::any_of(unit.code, [pc](AddressRange code) { return code.contains(pc); });
  });
  return found == units_.end() ? nullptr : &*found;
}

void Program::index_functions(Dwarf_Die parent) {
  for (const Dwarf_Die entry : children(parent)) {
    if (tag_of(entry) == DW_TAG_subprogram) {
      for (const AddressRange code : code_ranges(entry))
        functions_.try_emplace(code.begin, Function{code.end, entry});
    }
    index_functions(entry);
  }
}

void Program::index_globals() {
  if (std::exchange(has_indexed_globals_, true)) return;
  for (const Unit& unit : units_) index_globals(unit.entry);
}

void Program::index_globals(Dwarf_Die parent) {
  for (const Dwarf_Die entry : children(parent)) {
    if (tag_of(entry) == DW_TAG_variable) index_global(entry);
    index_globals(entry);
  }
}

void Program::index_global(Dwarf_Die entry) {
  const Expression location = expression_of(entry, DW_AT_location, 0);
  if (location.size() != 1 || location[0].code != DW_OP_addr || location[0].first == 0) return;
  const std::string_view name = name_of(entry);
  if (name.empty() || is_reserved(name) || !source_file(entry, file_of(entry, DW_AT_decl_file)).is_users)
    return;
  const Global global{name, types_.of(entry), location[0].first};
  if (globals_.try_emplace(global.address, global).second && holds_pointers(*global.type)) {
    globals_with_pointers_.push_back(global);
  }
}

const std::vector<Global>& Program::globals_with_pointers() {
  index_globals();
  return globals_with_pointers_;
}

const Global* Program::global_before(std::uint64_t address) {
  index_globals();
  const auto after = globals_.upper_bound(address);
  return after == globals_.begin() ? nullptr : &std::prev(after)->second;
}

const std::vector<ElfFile::Symbol>& Program::function_symbols() {
  if (file_ && function_symbols_.empty()) function_symbols_ = file_->functions();
  return function_symbols_;
}

bool Program::is_in_runtime(std::uint64_t pc) {
  const std::vector<ElfFile::Symbol>& symbols = function_symbols();
  const auto after =
      std::ranges::upper_bound(symbols, pc, {}, [](const auto& each) { return each.range.begin; });
  return after != symbols.begin() && is_runtime_symbol(std::prev(after)->name);
}

void Program::add_lines_with_code(std::uint64_t pc, std::map<std::string, std::set<std::uint32_t>>& lines) {
  Unit* unit = unit_at(pc);
  Dwarf_Lines* rows = nullptr;
  std::size_t count = 0;
  if (unit == nullptr || std::exchange(unit->has_listed_lines, true) ||
      dwarf_getsrclines(&unit->entry, &rows, &count) != 0)
    return;
  // The linker leaves the rows of the functions that it drops near address 0.
  const std::uint64_t first_address = function_symbols().front().range.begin;
  std::map<const char*, std::set<std::uint32_t>*> files;
  for (std::size_t index = 0; index < count; ++index) {
    Dwarf_Line* row = dwarf_onesrcline(rows, index);
    const char* path = dwarf_linesrc(row, nullptr, nullptr);
    Dwarf_Addr address = 0;
    int number = 0;
    if (path == nullptr || dwarf_lineaddr(row, &address) != 0 || address < first_address ||
        dwarf_lineno(row, &number) != 0)
      continue;
    const auto [file, is_new] = files.try_emplace(path);
    if (is_new) {
      const auto wanted = lines.find(source_file(unit->entry, path).absolute_path);
      if (wanted != lines.end()) file->second = &wanted->second;
    }
    if (file->second != nullptr) file->second->insert(number);
  }
}

const Instruction& Program::at(std::uint64_t pc) {
  const auto [slot, is_new] = instructions_.try_emplace(pc);
  Instruction& instruction = slot->second;
  if (!is_new) return instruction;
  instruction.unwind = unwind_rules(pc);
  if (Unit* unit = unit_at(pc); unit != nullptr && !std::exchange(unit->has_indexed_functions, true))
    index_functions(unit->entry);
  if (auto after = functions_.upper_bound(pc);
      after != functions_.begin() && pc < std::prev(after)->second.end) {
    const Dwarf_Die function = std::prev(after)->second.entry;
    instruction.frame_base = expression_of(function, DW_AT_frame_base, pc);
    describe_scopes(function, pc, instruction);
  }
  return instruction;
}

void Program::describe_scopes(Dwarf_Die function, std::uint64_t pc, Instruction& instruction) {
  Dwarf_Die unit;
  Dwarf_Line* row = dwarf_getsrc_die(dwarf_diecu(&function, &unit, nullptr, nullptr), pc);
  const char* path = dwarf_linesrc(row, nullptr, nullptr);
  int row_line = 0;
  if (path == nullptr || dwarf_lineno(row, &row_line) != 0) return;

  // Going outwards, `file` and `line` are the position within the function that the scope is part of.
  SourceFile file = source_file(function, path);
  std::uint64_t line = row_line;
  const std::vector<Dwarf_Die> scopes = scopes_at(function, pc);
  instruction.route = model::Route::Atomics;
  for (auto scope = scopes.rbegin(); scope != scopes.rend(); ++scope) {
    if (file.is_users) add_variables(*scope, pc, line, instruction);
    if (tag_of(*scope) == DW_TAG_lexical_block) continue;
    if (line == 0) {
      // Clang's mark for code that it has merged from several lines. Its file means nothing either.
      file = source_file(function, file_of(*scope, DW_AT_decl_file));
      line = number_of(*scope, DW_AT_decl_line).value_or(0);
    }
    if (file.is_users && !instruction.site) {
      instruction.site = model::Site{file.name, static_cast<std::uint32_t>(line), function_name(*scope)};
      instruction.source_path = file.absolute_path;
    }
    if (!instruction.site) instruction.route = std::max(instruction.route, route_through(file.absolute_path));
    file = source_file(function, file_of(*scope, DW_AT_call_file));
    line = number_of(*scope, DW_AT_call_line).value_or(0);
  }
}

void Program::add_variables(Dwarf_Die scope, std::uint64_t pc, std::uint64_t line, Instruction& instruction) {
  for (const Dwarf_Die entry : children(scope)) {
    if (tag_of(entry) != DW_TAG_variable && tag_of(entry) != DW_TAG_formal_parameter) continue;
    // A scope covers its whole block, but before its declaration a variable holds rubbish.
    const bool is_declared = tag_of(entry) == DW_TAG_formal_parameter || line == 0 ||
                             number_of(entry, DW_AT_decl_line).value_or(0) <= line;
    const std::string_view name = name_of(entry);
    if (!is_declared || name.empty() || is_reserved(name)) continue;
    Expression location = expression_of(entry, DW_AT_location, pc);
    // Clang 19 says of a struct that `memset` has cleared that it is 0 from then on, though it is in memory.
    if (location.size() == 2 && location.front().code == DW_OP_lit0) {
      if (Expression place = place_in_frame(entry); !place.empty()) location = std::move(place);
    }
    if (!location.empty()) instruction.variables.push_back({name, types_.of(entry), std::move(location)});
  }
}

UnwindRules Program::unwind_rules(std::uint64_t pc) const {
  Dwarf_Frame* frame = nullptr;
  if (dwarf_cfi_addrframe(call_frames_.get(), pc, &frame) != 0) return {};
  const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owner(frame, std::free);
  UnwindRules rules;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_cfa(frame, &operations, &count) == 0) rules.cfa = copy_of(operations, count);
  for (const Register number : {Rbx, Rbp, R12, R13, R14, R15, ReturnAddress}) {
    std::array<Dwarf_Op, 3> room{};
    if (dwarf_frame_register(frame, number, room.data(), &operations, &count) == 0) {
      rules.saved[number] = copy_of(operations, count);
    }
  }
  return rules;
}

bool Program::subscripts(const Instruction& instruction, std::string_view pointer) {
  const auto [slot, is_new] = subscripted_.try_emplace({instruction.source_path, pointer});
  if (is_new) {
    std::ostringstream source;
    source << std::ifstream(instruction.source_path).rdbuf();
    slot->second = is_subscripted(source.str(), pointer);
  }
  return slot->second;
}

}  // namespace shmcheck::traces::dwarf
