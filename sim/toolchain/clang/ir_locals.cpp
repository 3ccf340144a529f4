#include "shmcheck/sim/toolchain/clang/ir_locals.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "shmcheck/sim/base/unset_pattern.hpp"
#include "shmcheck/sim/toolchain/assembly/instruction.hpp"
#include "shmcheck/sim/toolchain/clang/ir_text.hpp"

namespace shmcheck::sim::ir {
namespace {

std::string_view last_word(std::string_view text) { return text.substr(text.rfind(' ') + 1); }

/// 0 unless it fits a general register.
int scalar_bytes(std::string_view type) {
  const int bytes = type == "float" ? 4 : type == "double" ? 8 : bytes_of(type);
  return bytes <= 8 && std::has_single_bit(static_cast<unsigned>(bytes)) ? bytes : 0;
}

/// `count` has its type.
void fill_memory(std::string_view type, std::string_view address, std::string_view count, Builder& code) {
  const std::string start =
      code.cast("bitcast", fmt::format("{} {}", Builder::pointer_to(type), address), "i8*");
  const std::string size = code.size_of(type, count);
  code.add(code.hook_call("void", "__shmcheck_fill_unset", "i8*, i64", start + ", " + size));
}

/// In assembly, so that the load gets no check.
void fill_scalar(std::string_view type, std::string_view address, Builder& code) {
  const std::string pattern = code.add(
      type,
      fmt::format(R"(call {} asm "mov {}(%rip), $0", "=r"() nounwind readnone)", type, unset_pattern_symbol));
  code.add(fmt::format("store {}, {} {}", pattern, Builder::pointer_to(type), address));
}

/// For a scalar that stays in memory. The simulator takes the first place that the pattern goes to for the
/// variable, so no hook may come between the load and the store.
void fill_scalar_in_place(std::string_view type, std::string_view address, Builder& code) {
  constexpr const char* registers[] = {"r11b", "r11w", "r11d", "r11"};
  code.add(fmt::format(
      R"(call void asm "mov {0}(%rip), %{1}; mov %{1}, $0", "=*m,~{{r11}}"({2} elementtype({3}) {4}) nounwind)",
      unset_pattern_symbol, registers[std::countr_zero(static_cast<unsigned>(scalar_bytes(type)))],
      Builder::pointer_to(type), type, address));
}

bool names(std::string_view text, std::string_view value) {
  return text.find(value) != std::string_view::npos &&
         std::ranges::count(assembly::parts_of(text, " ,()"), value) != 0;
}

/// The check of plugin/unset.cc, which outlasts the load.
void check_scalar(std::string_view type, std::string_view name, Builder& code) {
  const int bytes = scalar_bytes(type);
  const int compared = bytes <= 2 ? bytes : bytes == 4 ? 3 : 4;
  const std::string integer = fmt::format("i{}", 8 * bytes);
  std::string value =
      code.cast(is_pointer(type) ? "ptrtoint" : "bitcast", fmt::format("{} {}", type, name), integer);
  if (bytes > compared) value = code.add(integer, fmt::format("lshr {}, {}", value, 8 * (bytes - compared)));
  code.add(fmt::format(
      R"(call void asm sideeffect "cmp $${}, ${{0:{}}}; .byte 0x3e, 0x75, 5; call __shmcheck_looks_unset", "r,~{{flags}}"({}) nounwind)",
      unset_byte * 0x01010101U >> 8 * (4 - compared), "bwkk"[compared - 1], value));
}

}  // namespace

void Locals::follow(std::size_t line, Builder& code) {
  const std::string_view text = module_.lines()[line];
  if (text.starts_with("define ")) {
    first_line_ = line;
    variables_.clear();
    whole_structs_.clear();
    is_optimised_ = module_.lines()[line - 1].find(" optnone") == std::string_view::npos;
    types_.clear();
    filled_scalars_.clear();
  }
  if (text.starts_with("#dbg_declare(") || text.starts_with("call void @llvm.dbg.declare("))
    declare(line, code);
  if (!text.starts_with('%') || text.find(" = ") == std::string_view::npos) return;

  const std::string_view name = text.substr(0, text.find(" = "));
  const std::string_view instruction = text.substr(name.size() + 3);
  const std::string_view operands = instruction.substr(instruction.find(' ') + 1);
  code.move_to(location_in(text));
  if (instruction.starts_with("alloca ")) {
    allocate(name, operands, code);
  } else if (instruction.starts_with("getelementptr ")) {
    const std::vector<std::string_view> parts = split(operands, ',');
    if (!derive(name, last_word(parts[1]))) return;
    // A member's address is named after it.
    const bool is_word_of_pair = parts[0].ends_with('}') && assembly::read_number(name.substr(1));
    if (is_word_of_pair || name.starts_with("%coerce.dive")) whole_structs_.insert(name);
  } else if (instruction.starts_with("bitcast ")) {
    const std::string_view source = last_word(operands.substr(0, operands.find(" to ")));
    derive(name, source);
    if (whole_structs_.contains(source)) whole_structs_.insert(name);
  } else if (instruction.starts_with("load ") && !filled_scalars_.empty()) {
    const std::vector<std::string_view> parts = split(operands, ',');
    const std::string_view address = last_word(parts[1]);
    if (filled_scalars_.contains(address) && parts[0] == types_[address]) check_scalar(parts[0], name, code);
  }
}

// The operands are `TYPE, align N`; for `alloca` and arrays of variable length, `TYPE, i64 COUNT, align N`.
void Locals::allocate(std::string_view name, std::string_view operands, Builder& code) {
  variables_.emplace(name, name);
  const std::vector<std::string_view> parts = split(operands, ',');
  if (parts.size() > 1 && bytes_of(parts[1]) != 0) return fill_memory(parts[0], name, parts[1], code);
  types_.emplace(name, parts[0]);
  // A union's members have no addresses of their own.
  const bool is_named_type = parts[0].starts_with('%') && !parts[0].ends_with('*');
  if (parts[0].ends_with('}') || (is_named_type && parts[0].find("union.") > 2)) whole_structs_.insert(name);
}

bool Locals::replace_struct_load(std::string_view line, Builder& code) const {
  const std::string_view result = line.substr(0, line.find(' '));
  constexpr std::string_view start = " = load ";
  if (is_optimised_ || !line.substr(result.size()).starts_with(start)) return false;
  const std::vector<std::string_view> parts = split(line.substr(result.size() + start.size()), ',');
  const std::string_view type = parts[0];
  if (!whole_structs_.contains(last_word(parts[1])) || type.starts_with("atomic ") ||
      type.starts_with("volatile "))
    return false;
  code.move_to(location_in(line));
  code.announce_read(parts[1], type);
  const std::string name = fmt::format("__shmcheck_load_{:x}", std::hash<std::string_view>()(type));
  code.require(
      name,
      fmt::format("define internal {0} @{1}({2} %from) noinline nounwind uwtable nosanitize_coverage {{\n"
                  "  %words = load {0}, {2} %from, align 1\n  ret {0} %words\n}}",
                  type, name, Builder::pointer_to(type)));
  code.add(fmt::format("{} = call {} @{}({})", result, type, name, parts[1]));
  return true;
}

// It has the address, the variable and an expression. Since LLVM 19 it is no call, and ends with its
// location.
void Locals::declare(std::size_t line, Builder& code) {
  const std::string_view text = module_.lines()[line];
  const std::size_t open = text.find('(');
  const std::vector<std::string_view> arguments =
      split(text.substr(open + 1, text.rfind(')') - open - 1), ',');
  const auto variable = types_.find(last_word(arguments[0]));
  if (variable == types_.end() || !module_.field(arguments[1], "arg").empty()) return;
  // Such as a variable that holds an array's length, or the address of a result.
  if (!module_.field(arguments[1], "flags").empty() || !arguments[2].ends_with("!DIExpression()")) return;
  const auto [address, type] = *variable;
  const std::string location =
      arguments.size() > 3 ? fmt::format(", !dbg {}", arguments[3]) : std::string(location_in(text));
  if (is_set_at_once(line, address, location)) return;
  code.move_to(location);
  if (scalar_bytes(type) == 0) return fill_memory(type, address, "i32 1", code);
  if (!is_private(address)) return fill_scalar_in_place(type, address, code);
  fill_scalar(type, address, code);
  filled_scalars_.insert(address);
}

// An initialiser leaves no mark. So a variable is taken to have one if it is first used on its own line.
bool Locals::is_set_at_once(std::size_t line, std::string_view name, std::string_view location) const {
  const std::vector<std::string_view>& lines = module_.lines();
  while (lines[++line] != "}") {
    if (names(lines[line], name))
      return module_.field(location_in(lines[line]), "line") == module_.field(location, "line");
  }
  return true;
}

bool Locals::derive(std::string_view name, std::string_view source) {
  const auto found = variables_.find(source);
  return found != variables_.end() && variables_.emplace(name, found->second).second;
}

bool Locals::is_private(std::string_view address) const {
  const auto found = variables_.find(address);
  if (found == variables_.end()) return false;
  std::vector<std::string_view> addresses{found->second};
  for (std::size_t line = first_line_; module_.lines()[line] != "}"; ++line) {
    std::string_view text = module_.lines()[line];
    // Only the value of a store can be given away.
    if (text.starts_with("store ")) text = split(text, ',')[0];
    if (std::ranges::none_of(addresses, [&](std::string_view each) { return names(text, each); })) continue;
    const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
    if (has(" = getelementptr ") || has(" = bitcast ")) {
      addresses.push_back(text.substr(0, text.find(' ')));
    } else if (std::ranges::none_of(std::array{" = alloca ", " = load ", "#dbg_", "@llvm.", " asm "}, has)) {
      return false;
    }
  }
  return true;
}

}  // namespace shmcheck::sim::ir
