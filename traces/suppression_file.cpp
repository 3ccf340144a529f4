#include "shmcheck/traces/suppression_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "shmcheck/model/records/spelling.hpp"
#include "shmcheck/traces/files.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

constexpr std::string_view suppression_format = "1";
constexpr std::string_view blanks = " \t\r";

std::string_view without_blanks_around(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(blanks));
  text = without_blanks_around(text.substr(word.size()));
  return word;
}

template <class Enum>
Enum take_name(std::string_view& text, std::string_view role) {
  const std::string_view word = take_word(text);
  if (const auto value = model::from_spelling<Enum>(word)) return *value;
  throw std::runtime_error(fmt::format("the {} word must be one of {}, not '{}'", role,
                                       model::all_spellings<Enum>(", "), shortened(printable(word), 40)));
}

/// A comment starts at a `#` that begins a word.
std::string_view without_comment(std::string_view line) {
  std::size_t at = line.find('#');
  while (at != std::string_view::npos && at != 0 && blanks.find(line[at - 1]) == std::string_view::npos)
    at = line.find('#', at + 1);
  return without_blanks_around(line.substr(0, at));
}

model::Suppression parse_suppression(std::string_view rule) {
  const auto kind = take_name<model::BugKind>(rule, "first");
  const auto by = take_name<model::MatchBy>(rule, "second");
  if (rule.empty()) throw std::runtime_error(fmt::format("a pattern must follow '{}'", spelling(by)));
  if (by == model::MatchBy::Line && rule.find(':') == std::string_view::npos)
    throw std::runtime_error("a line is written FILE:NUMBER");
  return {kind, by, std::string(rule)};
}

void read_suppression_line(std::string_view line, std::vector<model::Suppression>& rules) {
  if (std::string_view version = line; take_word(version) == "format") {
    if (version == suppression_format) return;
    throw std::runtime_error(
        fmt::format("this shmcheck reads format {}, not '{}'", suppression_format, printable(version)));
  }
  if (!line.empty()) rules.push_back(parse_suppression(line));
}

}  // namespace

std::vector<model::Suppression> read_suppressions(const std::string& path) {
  const std::string content = read_file(path);
  if (content.find('\0') != std::string::npos)
    throw std::runtime_error(printable(path) + " is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string_view rest = content;
  if (rest.starts_with(byte_order_mark)) rest.remove_prefix(byte_order_mark.size());

  std::vector<model::Suppression> rules;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(line.size());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest.size(), 1));
    try {
      read_suppression_line(without_comment(line), rules);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{}:{}: {}", printable(path), number, error.what()));
    }
  }
  return rules;
}

}  // namespace shmcheck::traces
