#include "shmcheck/sim/toolchain/assembly/statement.hpp"

#include <algorithm>

#include "shmcheck/sim/toolchain/assembly/instruction.hpp"

namespace shmcheck::sim::assembly {
namespace {

/// Whether the first instruction is one at which the simulator ends the check as `unsupported`. A locked
/// `add` or `or` may be a fence, past which it goes on.
bool stops_at_once(std::string_view text) {
  std::vector<std::string_view> words = parts_of(text, " \t\n;");
  if (words.front().ends_with(':')) words.erase(words.begin());
  words.resize(2);
  return words[0] == "syscall" || words[0].starts_with("movnt") ||
         (words[0] == "lock" && !words[1].starts_with("add") && !words[1].starts_with("or"));
}

/// Whether it takes an address from an integer, or has a variable's name. The usual fence touches only the
/// stack.
bool has_own_address(std::string_view instruction) {
  if (is_hint(instruction)) return false;
  if (instruction.find("(%") != std::string_view::npos)
    return instruction.find("sp)") == std::string_view::npos;
  // A string instruction has no operands, and at most a suffix for its size.
  const std::string_view last = parts_of(instruction, " \t").back();
  const auto mnemonics = {"movs", "stos", "lods", "scas", "cmps", "xlat"};
  return last.size() <= 5 &&
         std::ranges::any_of(mnemonics, [&](const char* each) { return last.starts_with(each); });
}

std::optional<Value> value_on_entry(const std::vector<Operand>& operands, std::size_t number) {
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const Operand& input = operands[index];
    if (input.is_output || (index != number && input.constraint != std::to_string(number))) continue;
    return input.is_memory || input.bytes == 0 ? std::nullopt : std::optional(Value{.operand = index});
  }
  return std::nullopt;
}

}  // namespace

bool is_hint(std::string_view instruction) {
  const auto prefixes = {"prefetch", "clflush", "clwb", "cldemote", "lea", "nop", "pause"};
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return instruction.starts_with(prefix); });
}

bool Statement::is_blank() const { return instructions_of(text).empty(); }

bool Statement::may_access_shared_memory() const {
  if (std::ranges::all_of(instructions_of(text), is_hint) || stops_at_once(text)) return false;
  return std::ranges::any_of(instructions_of(text), has_own_address) ||
         std::ranges::any_of(operands, &Operand::leads_to_shared_memory);
}

bool Statement::names_shared_memory(std::string_view part) const {
  return std::ranges::any_of(parts_of(part, " \t,;"), [&](std::string_view word) {
    const std::optional<NumberedOperand> named = read_numbered_operand(word);
    return named && named->number < operands.size() && operands[named->number].is_memory &&
           operands[named->number].leads_to_shared_memory;
  });
}

std::optional<Value> Statement::value_of(std::string_view word) const {
  if (const std::optional<NumberedOperand> named = read_numbered_operand(word))
    return value_on_entry(operands, named->number);
  const std::optional<long> constant = word.starts_with('$') ? read_number(word.substr(1)) : std::nullopt;
  return constant ? std::optional(Value{.offset = *constant}) : std::nullopt;
}

std::optional<Value> Statement::value_in_register(std::string_view constraint) const {
  for (std::size_t index = 0; index < operands.size(); ++index) {
    if (operands[index].constraint != constraint) continue;
    if (const std::optional<Value> value = value_on_entry(operands, index)) return value;
  }
  return std::nullopt;
}

std::optional<Value> Statement::address_of(std::string_view word) const {
  if (const std::optional<NumberedOperand> named = read_numbered_operand(word)) {
    const bool is_memory = named->number < operands.size() && operands[named->number].is_memory;
    return is_memory ? std::optional(Value{.operand = named->number}) : std::nullopt;
  }
  const std::size_t open = word.find('(');
  if (open == std::string_view::npos || !word.ends_with(')')) return std::nullopt;
  const std::string_view base = word.substr(open + 1, word.size() - open - 2);
  std::optional<Value> address = base == "%%rsi"   ? value_in_register("S")
                                 : base == "%%rdi" ? value_in_register("D")
                                                   : value_of(base);
  const std::optional<long> offset = open == 0 ? 0 : read_number(word.substr(0, open));
  if (!address || !offset) return std::nullopt;
  address->offset += *offset;
  return address;
}

int Statement::register_bytes(std::string_view word) const {
  const std::optional<NumberedOperand> named = read_numbered_operand(word);
  if (!named || named->number >= operands.size() || operands[named->number].is_memory) return 0;
  return named->bytes != 0 ? named->bytes : operands[named->number].bytes;
}

}  // namespace shmcheck::sim::assembly
