// Finds calls by their bytes, without decoding: four bytes that are by chance the distance to one of a few
// functions, after the right opcode, are as good as impossible.
#include "shmcheck/traces/dwarf/synchronising_lines.hpp"

#include <cstring>

#include "shmcheck/model/records/coverage.hpp"
#include "shmcheck/traces/dwarf/sources.hpp"
#include "shmcheck/traces/source/atomic_calls.hpp"

namespace shmcheck::traces::dwarf {
namespace {

constexpr std::uint8_t direct_call = 0xe8;
/// `call` and `jmp` through a word at a distance from the next instruction: this byte, then one of the
/// others.
constexpr std::uint8_t indirect = 0xff;
constexpr std::uint8_t call_through_word = 0x15;
constexpr std::uint8_t jump_through_word = 0x25;

bool is_counted_import(std::string_view name) {
  if (name.starts_with("__tsan_atomic")) return name != "__tsan_atomic_signal_fence";
  return name == "__atomic_load" || name == "__atomic_store" || name == "__atomic_exchange" ||
         name == "__atomic_compare_exchange" || model::is_synchronising_call(name);
}

struct Branch {
  /// Of the opcode.
  std::uint64_t address;
  std::uint64_t end;
  /// The code that it goes to, or the word that holds that address.
  std::uint64_t target;
};

template <class Visitor>
void for_each_branch(const ElfFile& file, AddressRange range, std::uint8_t indirect_kind, Visitor visit) {
  std::span<const std::uint8_t> code = file.bytes_at(range.begin);
  code = code.first(std::min(code.size(), range.end - range.begin));
  for (std::size_t at = 0; at + 1 < code.size(); ++at) {
    if (code[at] != direct_call && (code[at] != indirect || code[at + 1] != indirect_kind)) continue;
    std::int32_t distance = 0;
    const std::size_t end = at + (code[at] == direct_call ? 1 : 2) + sizeof distance;
    if (end > code.size()) break;
    std::memcpy(&distance, &code[end - sizeof distance], sizeof distance);
    visit(Branch{range.begin + at, range.begin + end, range.begin + end + distance});
  }
}

/// The words that hold the counted imports, the stubs that jump through those, and the wrappers of MPI calls.
std::set<std::uint64_t> counted_targets(const ElfFile& file, std::span<const ElfFile::Symbol> functions) {
  std::set<std::uint64_t> targets;
  for (const ElfFile::Symbol& word : file.imports()) {
    if (is_counted_import(word.name)) targets.insert(word.range.begin);
  }
  for (const char* section : {".plt", ".plt.sec", ".plt.got"}) {
    for_each_branch(file, file.section(section), jump_through_word, [&](const Branch& jump) {
      // A stub is aligned, and may begin with `endbr64`.
      if (targets.contains(jump.target)) targets.insert(jump.address / 8 * 8);
    });
  }
  constexpr std::string_view wrapper = "__wrap_";
  for (const ElfFile::Symbol& function : functions) {
    if (function.name.starts_with(wrapper) &&
        model::is_synchronising_call(function.name.substr(wrapper.size())))
      targets.insert(function.range.begin);
  }
  return targets;
}

/// A header's function that nothing calls has no code. Lines that the preprocessor has skipped are left out.
void add_lines_without_code(const std::string& path, const std::set<std::uint32_t>& with_code,
                            model::Coverage& coverage) {
  const auto has_code = [&](source::Lines lines) {
    const auto line = with_code.lower_bound(lines.first);
    return line != with_code.end() && *line <= lines.last;
  };
  for (const source::AtomicCall& call : source::find_atomic_calls(source::text_or_nothing(path))) {
    if (call.is_surely_atomic && !has_code(call.statement) && has_code(call.conditional))
      coverage.try_emplace({path, call.lines.first});
  }
}

}  // namespace

model::Coverage synchronising_lines(Program& program) {
  const std::optional<ElfFile>& file = program.file();
  if (!file) return {};
  struct Call {
    std::uint64_t pc;
    std::uint64_t function;
  };
  std::unordered_multimap<std::uint64_t, Call> calls;
  const AddressRange libraries = file->compiler_libraries();
  for (const ElfFile::Symbol& function : program.function_symbols()) {
    if (libraries.contains(function.range.begin) || is_runtime_symbol(function.name)) continue;
    for_each_branch(*file, function.range, call_through_word, [&](const Branch& call) {
      calls.insert({call.target, {call.end - 1, function.range.begin}});
    });
  }

  model::Coverage coverage;
  std::vector<std::uint64_t> counted_calls;
  std::set<std::uint64_t> targets = counted_targets(*file, program.function_symbols());
  for (std::vector<std::uint64_t> open(targets.begin(), targets.end()); !open.empty();) {
    const auto [begin, end] = calls.equal_range(open.back());
    open.pop_back();
    for (auto each = begin; each != end; ++each) {
      const Call call = each->second;
      const Instruction& instruction = program.at(call.pc);
      // Other library code, such as a destructor that drops a reference, may well run without getting here.
      if (instruction.route == model::Route::Library) continue;
      if (instruction.site) {
        coverage[{instruction.source_path, instruction.site->line}].function = instruction.site->function;
        counted_calls.push_back(call.pc);
      } else if (targets.insert(call.function).second) {
        open.push_back(call.function);
      }
    }
  }

  std::map<std::string, std::set<std::uint32_t>> with_code;
  for (const auto& [line, state] : coverage) with_code[line.path].insert(line.number);
  for (const std::uint64_t pc : counted_calls) program.add_lines_with_code(pc, with_code);
  for (const auto& [path, lines] : with_code) add_lines_without_code(path, lines, coverage);
  return coverage;
}

}  // namespace shmcheck::traces::dwarf
