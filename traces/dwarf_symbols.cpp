// Walks a stopped thread's stack by its call frame information, which needs no frame pointers.
#include "shmcheck/traces/dwarf_symbols.hpp"

#include <algorithm>

#include "shmcheck/traces/dwarf/naming.hpp"
#include "shmcheck/traces/dwarf/program.hpp"
#include "shmcheck/traces/dwarf/synchronising_lines.hpp"

namespace shmcheck::traces {
namespace {

using namespace dwarf;

/// A damaged stack can be a cycle.
constexpr int most_frames = 256;
constexpr std::size_t most_local_roots = 256;

std::optional<std::uint64_t> number_from(const Expression& expression, const Frame& frame) {
  const auto location = locate(expression, frame);
  return location ? std::optional(location->number) : std::nullopt;
}

Frame caller_of(const Frame& frame, const UnwindRules& rules) {
  Frame caller{frame.thread, frame.registers};
  caller.registers[ReturnAddress].reset();
  caller.registers[Rsp] = frame.cfa;
  for (std::size_t number = 0; number < register_count; ++number) {
    if (rules.saved[number].empty()) continue;
    const auto location = locate(rules.saved[number], frame);
    caller.registers[number] = location ? word_at(*frame.thread, *location) : std::nullopt;
  }
  return caller;
}

enum class InRuntime : std::uint8_t { GoOn, Stop };

/// Calls `visit` for each frame from the innermost, until it returns false or the program's code ends.
template <class Visitor>
void walk_stack(Program& program, const model::StoppedThread& thread, InRuntime in_runtime, Visitor visit) {
  const model::Registers& given = thread.registers;
  Frame frame{&thread};
  frame.registers[Rbx] = given.rbx;
  frame.registers[Rbp] = given.rbp;
  frame.registers[Rsp] = given.rsp;
  frame.registers[R12] = given.r12;
  frame.registers[R13] = given.r13;
  frame.registers[R14] = given.r14;
  frame.registers[R15] = given.r15;
  frame.registers[ReturnAddress] = given.rip;
  for (int depth = 0; depth < most_frames; ++depth) {
    const auto return_address = frame.registers[ReturnAddress];
    if (!return_address) return;
    // The return address itself may belong to the next line, or the next function.
    const std::uint64_t pc = *return_address - 1 - thread.load_bias;
    if (in_runtime == InRuntime::Stop && program.is_in_runtime(pc)) return;
    const Instruction& instruction = program.at(pc);
    frame.cfa = number_from(instruction.unwind.cfa, frame);
    frame.base = number_from(instruction.frame_base, frame);
    if (!visit(instruction, frame) || !frame.cfa) return;
    frame = caller_of(frame, instruction.unwind);
  }
}

/// A variable is left out if an inner one has its name, since the user would take it for that.
void add_root(std::vector<Root>& roots, const Root& root) {
  const auto hides = [&](const Root& inner) { return inner.name == root.name; };
  if (std::none_of(roots.begin(), roots.end(), hides)) roots.push_back(root);
}

}  // namespace

struct DwarfSymbols::Programs {
  Program& of(std::string_view program) {
    if (const auto known = by_path.find(program); known != by_path.end()) return known->second;
    const std::string path(program);
    return by_path.try_emplace(path, path).first->second;
  }

  std::map<std::string, Program, std::less<>> by_path;
};

DwarfSymbols::DwarfSymbols() : programs_(std::make_unique<Programs>()) {}

DwarfSymbols::~DwarfSymbols() = default;

model::Site DwarfSymbols::site(const model::StoppedThread& thread) {
  model::Site site;
  walk_stack(programs_->of(thread.program), thread, InRuntime::GoOn,
             [&](const Instruction& instruction, const Frame&) {
               if (instruction.site) site = *instruction.site;
               return !instruction.site;
             });
  return site;
}

std::optional<model::Caller> DwarfSymbols::caller(const model::StoppedThread& thread) {
  std::optional<model::Caller> caller;
  model::Route route = model::Route::Atomics;
  walk_stack(programs_->of(thread.program), thread, InRuntime::Stop,
             [&](const Instruction& instruction, const Frame&) {
               route = std::max(route, instruction.route);
               if (const auto& site = instruction.site)
                 caller = {{instruction.source_path, site->line}, site->function, route};
               return !caller;
             });
  return caller;
}

model::Coverage DwarfSymbols::synchronising_lines(const std::string& program) {
  return dwarf::synchronising_lines(programs_->of(program));
}

std::string DwarfSymbols::name(const model::StoppedThread& thread, std::uint64_t address,
                               std::uint64_t size) {
  Program& program = programs_->of(thread.program);
  const Instruction* innermost = nullptr;
  Question question{&thread, address, std::max<std::uint64_t>(size, 1)};
  question.is_array = [&](std::string_view pointer) {
    return innermost != nullptr && program.subscripts(*innermost, pointer);
  };
  walk_stack(program, thread, InRuntime::GoOn, [&](const Instruction& instruction, const Frame& frame) {
    if (innermost == nullptr && instruction.site) innermost = &instruction;
    for (const Variable& variable : instruction.variables) {
      if (const auto location = locate(variable.location, frame))
        add_root(question.roots, {variable.name, variable.type, *location});
    }
    return question.roots.size() < most_local_roots;
  });
  const auto add_global = [&](const Global& global) {
    question.roots.push_back({global.name, global.type, {global.address + thread.load_bias}});
  };
  if (const Global* global = program.global_before(address - thread.load_bias)) add_global(*global);
  for (const Global& global : program.globals_with_pointers()) add_global(global);
  return find_name(question);
}

}  // namespace shmcheck::traces
