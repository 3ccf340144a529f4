// Takes apart the short strings that processes send each other.
#pragma once

#include <algorithm>
#include <charconv>
#include <concepts>
#include <optional>
#include <string_view>

namespace shmcheck {

/// Empty unless all of `text` is one number that fits.
template <std::integral Number>
std::optional<Number> parse_number(std::string_view text, int base = 10) {
  Number number = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), number, base);
  if (problem != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

/// Removes the first field and its separator from `text`, and returns the field.
inline std::string_view take_field(std::string_view& text, char separator) {
  const std::string_view field(text.data(), std::min(text.find(separator), text.size()));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

}  // namespace shmcheck
