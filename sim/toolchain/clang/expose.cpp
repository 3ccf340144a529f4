#include "shmcheck/sim/toolchain/clang/expose.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "shmcheck/sim/toolchain/clang/ir_assembly.hpp"
#include "shmcheck/sim/toolchain/clang/ir_atomics.hpp"
#include "shmcheck/sim/toolchain/clang/ir_locals.hpp"

namespace shmcheck::sim::ir {
namespace {

bool has_part(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

class ModuleRewriter {
 public:
  ModuleRewriter(std::string_view text, bool has_x86_barriers)
      : module_(text), locals_(module_), code_(text), has_x86_barriers_(has_x86_barriers) {}

  std::string rewrite() && {
    for (std::size_t index = 0; index < module_.lines().size(); ++index) {
      const std::string_view line = module_.lines()[index];
      if (line.starts_with("define ")) definition_ = line;
      if (!replace(line)) code_.add_line(line);
      locals_.follow(index, code_);
    }
    write_unseen_places();
    return code_.finish();
  }

 private:
  /// Each returns false if the line itself is still to be written.
  bool replace(std::string_view line) {
    // Few lines are worth reading.
    if (line.starts_with('!')) return false;
    if (replace_unhooked_atomic(line, code_) || locals_.replace_struct_load(line, code_)) return true;
    const auto marks = {" asm ", "byval(", "@llvm.x86.", "@llvm.masked."};
    if (std::ranges::none_of(marks, [&](const char* mark) { return has_part(line, mark); })) return false;
    const std::optional<Call> call = read_call(line);
    return call && replace(*call);
  }

  bool replace(const Call& call) {
    code_.move_to(call.location());
    const auto is_shared = [this](std::string_view typed) {
      // `asm goto` may get its labels as arguments.
      return is_pointer(typed) && !has_part(typed, "blockaddress(") &&
             !locals_.is_private(split(typed, ' ').back());
    };
    if (const std::optional<AssemblyCall> assembly = AssemblyCall::read(call, is_shared))
      return replace(*assembly, call);
    const std::string_view callee = call.callee();
    // Such as a masked store or a gather.
    const bool is_intrinsic = callee.starts_with("@llvm.x86.") || callee.starts_with("@llvm.masked.");
    if (is_intrinsic && !assembly::is_hint(callee.substr(callee.rfind('.') + 1)) &&
        std::ranges::any_of(call.arguments, is_shared))
      note_as_unseen(call);
    for (const std::string_view argument : call.arguments) announce_if_copied(argument);
    return false;
  }

  bool replace(const AssemblyCall& assembly, const Call& call) {
    const assembly::Statement& statement = assembly.statement();
    if (has_x86_barriers_ && statement.clobbers_memory && statement.is_blank()) code_.add("fence acq_rel");
    const auto rewrite = assembly.is_plain() ? rewrite_as_atomic(statement) : std::nullopt;
    if (rewrite) assembly.write(*rewrite, code_);
    if (!rewrite && statement.may_access_shared_memory()) note_as_unseen(call);
    return rewrite.has_value();
  }

  /// In `TYPE ... byval(STRUCT) align N POINTER`, the call copies the struct to the stack.
  void announce_if_copied(std::string_view argument) {
    const std::vector<std::string_view> words = split(argument, ' ');
    const auto copy =
        std::ranges::find_if(words, [](std::string_view word) { return word.starts_with("byval("); });
    if (words.end() - copy < 4 || copy[1] != "align") return;
    const std::string_view type = copy->substr(copy->find('(') + 1, copy->size() - copy->find('(') - 2);
    const std::string pointer =
        fmt::format("{} {}", Builder::pointer_to(type), std::string_view(copy[3].data(), argument.end()));
    code_.announce_read(pointer, type);
  }

  void note_as_unseen(const Call& call) {
    if (!call.location().empty()) return void(unseen_places_.insert(module_.source_place(call.location())));
    // An intrinsic is wrapped in a function without lines, so name those that call it.
    std::string_view function = definition_.substr(definition_.find('@'));
    function = function.substr(0, function.find('('));
    bool is_named = false;
    for (const std::string_view line : module_.lines()) {
      const std::optional<Call> caller = has_part(line, function) ? read_call(line) : std::nullopt;
      if (!caller || caller->callee() != function || caller->location().empty()) continue;
      unseen_places_.insert(module_.source_place(caller->location()));
      is_named = true;
    }
    if (!is_named) unseen_places_.emplace(function.substr(1));
  }

  /// load/blind_spots.cpp reads this section.
  void write_unseen_places() {
    for (const std::string& place : unseen_places_) {
      const std::vector<int> bytes(place.c_str(), place.c_str() + place.size() + 1);
      code_.add_line(fmt::format(R"(module asm ".pushsection .shmcheck.unseen; .byte {}; .popsection")",
                                 fmt::join(bytes, ",")));
    }
  }

  Module module_;
  Locals locals_;
  Builder code_;
  bool has_x86_barriers_;
  /// The first line of the current function.
  std::string_view definition_;
  std::set<std::string> unseen_places_;
};

}  // namespace

std::string expose_accesses(std::string_view module, bool has_x86_barriers) {
  return ModuleRewriter(module, has_x86_barriers).rewrite();
}

}  // namespace shmcheck::sim::ir
