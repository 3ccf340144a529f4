#include "shmcheck/sim/toolchain/assembly/instruction.hpp"

#include <algorithm>
#include <charconv>

namespace shmcheck::sim::assembly {
namespace {

constexpr std::string_view blanks = " \t";

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// `letters` stand for 1, 2, 4 and 8 bytes. 0 if `text` starts with none of them.
int take_size(std::string_view& text, std::string_view letters) {
  const std::size_t index = text.empty() ? std::string_view::npos : letters.find(text.front());
  if (index == std::string_view::npos) return 0;
  text.remove_prefix(1);
  return 1 << index;
}

}  // namespace

std::vector<std::string_view> parts_of(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    std::string_view part = text.substr(0, text.find_first_of(separators));
    text.remove_prefix(std::min(text.size(), part.size() + 1));
    part.remove_prefix(std::min(part.size(), part.find_first_not_of(blanks)));
    if (!part.empty()) parts.push_back(part.substr(0, part.find_last_not_of(blanks) + 1));
  }
  return parts;
}

std::vector<std::string_view> instructions_of(std::string_view text) {
  std::vector<std::string_view> instructions = parts_of(text, ";\n");
  std::erase_if(instructions, [](std::string_view each) { return each.starts_with('#'); });
  return instructions;
}

std::optional<long> read_number(std::string_view word) {
  const bool is_negative = take_prefix(word, "-");
  const int base = take_prefix(word, "0x") ? 16 : word.starts_with('0') ? 8 : 10;
  unsigned long number = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number, base);
  if (error != std::errc() || end != word.end()) return std::nullopt;
  return static_cast<long>(is_negative ? -number : number);
}

std::optional<NumberedOperand> read_numbered_operand(std::string_view word) {
  if (!take_prefix(word, "%")) return std::nullopt;
  const int bytes = take_size(word, "bwkq");
  const std::optional<long> number = read_number(word);
  return number ? std::optional(NumberedOperand{static_cast<std::size_t>(*number), bytes}) : std::nullopt;
}

std::optional<AtomicInstruction> read_atomic_instruction(std::string_view text) {
  std::vector<std::string_view> statements = instructions_of(text);
  const bool has_prefix = !statements.empty() && take_prefix(statements.front(), "lock");
  if (has_prefix && statements.front().empty()) statements.erase(statements.begin());
  if (statements.empty()) return std::nullopt;
  const std::vector<std::string_view> words = parts_of(statements.front(), " \t,");
  if (words.empty()) return std::nullopt;

  AtomicInstruction instruction;
  std::string_view suffix = words.front();
  for (const char* mnemonic : {"mov", "xchg", "cmpxchg", "xadd", "add", "sub", "inc", "dec", "and", "or",
                               "xor", "not", "bts", "btr", "btc"}) {
    if (instruction.mnemonic.empty() && take_prefix(suffix, mnemonic)) instruction.mnemonic = mnemonic;
  }
  instruction.bytes = take_size(suffix, "bwlq");
  const bool has_source =
      instruction.mnemonic != "inc" && instruction.mnemonic != "dec" && instruction.mnemonic != "not";
  if (instruction.mnemonic.empty() || !suffix.empty() || words.size() != (has_source ? 3 : 2))
    return std::nullopt;
  if (!has_prefix && instruction.mnemonic != "xchg" && instruction.mnemonic != "mov") return std::nullopt;

  if (has_source) instruction.source = words[1];
  instruction.target = words.back();
  for (std::size_t index = 1; index < statements.size(); ++index) {
    if (!statements[index].starts_with("set") || statements[index].find('(') != std::string_view::npos)
      return std::nullopt;
    instruction.rest.append("; ").append(statements[index]);
  }
  return instruction;
}

std::optional<WideInstruction> read_wide_instruction(std::string_view text) {
  WideInstruction instruction;
  bool is_locked = false;
  for (std::string_view statement : instructions_of(text)) {
    if (!instruction.target.empty()) {
      const bool is_known =
          statement.starts_with("set") || statement.starts_with("movz") || statement.starts_with("and");
      if (!is_known || statement.find('(') != std::string_view::npos) return std::nullopt;
      instruction.rest.append("; ").append(statement);
      continue;
    }
    is_locked |= take_prefix(statement, "lock");
    const std::vector<std::string_view> words = parts_of(statement, " \t,");
    if (words.empty()) continue;
    if (!is_locked) {
      instruction.before.push_back(words);
    } else if (words.size() == 2 && words.front() == "cmpxchg16b") {
      instruction.target = words.back();
    } else {
      return std::nullopt;
    }
  }
  return instruction.target.empty() ? std::nullopt : std::optional(instruction);
}

}  // namespace shmcheck::sim::assembly
