// Indexes a program's functions and globals once, and describes instructions on demand.
#include "shmcheck/traces/dwarf/program.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <span>
#include <sstream>

#include "shmcheck/traces/dwarf/sources.hpp"

namespace shmcheck::traces::dwarf {
namespace {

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
    const std::vector<AddressRange> code = code_ranges(unit);
    if (std::ranges::none_of(code, is_in_library)) index(unit);
  }
}

void Program::index(Dwarf_Die parent) {
  for (Dwarf_Die entry : children(parent)) {
    if (tag_of(entry) == DW_TAG_variable) index_global(entry);
    if (tag_of(entry) == DW_TAG_subprogram) {
      Dwarf_Addr base = 0;
      Dwarf_Addr start = 0;
      Dwarf_Addr end = 0;
      for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
        // The linker leaves the functions that it drops at address 0.
        if (start != 0 && start < end) functions_.try_emplace(start, Function{end, entry});
      }
    }
    index(entry);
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

const Global* Program::global_before(std::uint64_t address) const {
  const auto after = globals_.upper_bound(address);
  return after == globals_.begin() ? nullptr : &std::prev(after)->second;
}

const Instruction& Program::at(std::uint64_t pc) {
  const auto [slot, is_new] = instructions_.try_emplace(pc);
  Instruction& instruction = slot->second;
  if (!is_new) return instruction;
  instruction.unwind = unwind_rules(pc);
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
  for (auto scope = scopes.rbegin(); scope != scopes.rend(); ++scope) {
    if (file.is_users) add_variables(*scope, pc, line, instruction);
    if (tag_of(*scope) == DW_TAG_lexical_block) continue;
    if (line == 0) {
      // Clang's mark for code that it has merged from several lines. Its file means nothing either.
      file = source_file(function, file_of(*scope, DW_AT_decl_file));
      line = number_of(*scope, DW_AT_decl_line).value_or(0);
    }
    if (file.is_users && !instruction.site) {
      instruction.site =
          model::Site{file.name, static_cast<std::uint32_t>(line), std::string(name_of(*scope))};
      instruction.source_path = file.absolute_path;
    }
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
