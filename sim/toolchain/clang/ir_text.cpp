// The syntax is that of LLVM's Language Reference Manual.
#include "shmcheck/sim/toolchain/clang/ir_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

namespace shmcheck::sim::ir {
namespace {

/// Calls `visit` with the position of each character that no quotes or brackets enclose.
template <class Visit>
void for_each_outermost(std::string_view text, Visit visit) {
  int depth = 0;
  bool is_quoted = false;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char letter = text[index];
    is_quoted ^= letter == '"';
    if (is_quoted) continue;
    if (std::string_view(")]}>").find(letter) != std::string_view::npos) --depth;
    if (depth == 0) visit(index);
    if (std::string_view("([{<").find(letter) != std::string_view::npos) ++depth;
  }
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  const auto end_part = [&](std::size_t end) {
    start = text.find_first_not_of(' ', start);
    if (start < end) parts.push_back(text.substr(start, end - start));
    start = end + 1;
  };
  for_each_outermost(text, [&](std::size_t index) {
    if (text[index] == separator) end_part(index);
  });
  end_part(text.size());
  return parts;
}

std::string unescape(std::string_view text) {
  std::string bytes;
  for (std::size_t index = 0; index < text.size(); ++index) {
    unsigned char byte = text[index];
    if (byte == '\\' && text.substr(++index, 1) != "\\") {
      const std::string_view digits = text.substr(index++, 2);
      std::from_chars(digits.begin(), digits.end(), byte, 16);
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string escape(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    const bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
    text += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\{:02X}", byte);
  }
  return text;
}

// Before LLVM 15, a pointer's type names what it points to.
bool is_pointer(std::string_view typed) {
  return std::ranges::any_of(split(typed, ' '),
                             [](std::string_view word) { return word == "ptr" || word.ends_with('*'); });
}

int bytes_of(std::string_view typed) {
  if (is_pointer(typed)) return sizeof(void*);
  int bits = 0;
  if (typed.starts_with('i')) std::from_chars(typed.begin() + 1, typed.end(), bits);
  return bits % 8 == 0 ? bits / 8 : 0;
}

std::string_view location_in(std::string_view tail) {
  constexpr std::string_view prefix = ", !dbg ";
  const std::size_t start = tail.find(prefix);
  return start == std::string_view::npos ? "" : tail.substr(start, tail.find(',', start + 1) - start);
}

std::optional<Call> read_call(std::string_view line) {
  const std::vector<std::string_view> words = split(line, ' ');
  const auto is_call = [](std::string_view word) {
    return word == "call" || word == "invoke" || word == "callbr";
  };
  if (std::ranges::none_of(words, is_call)) return std::nullopt;
  // Only attributes, labels and metadata follow the arguments.
  std::size_t open = 0;
  std::size_t close = 0;
  for_each_outermost(line, [&](std::size_t index) {
    if (line[index] == '(') open = index;
    if (line[index] == ')') close = index;
  });
  if (close <= open) return std::nullopt;
  return Call{line.substr(0, open), split(line.substr(open + 1, close - open - 1), ','),
              line.substr(close + 1)};
}

}  // namespace shmcheck::sim::ir
