// The PMI-1 wire format: lines of `key=value` fields, separated by spaces, the first of them `cmd`.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "shmcheck/impl/base/fixed_string.hpp"
#include "shmcheck/impl/base/parse.hpp"

namespace shmcheck::pmi {

// Sizes with the terminating zero, the same as those of MPICH's launcher.
inline constexpr int name_bytes = 256;
inline constexpr int key_bytes = 64;
inline constexpr int value_bytes = 1024;

inline constexpr std::size_t max_line_bytes = 2048;
using Line = FixedString<max_line_bytes>;

inline constexpr std::string_view process_mapping_key = "PMI_process_mapping";

/// The value of a field; empty if the line has none.
inline std::string_view field(std::string_view line, std::string_view key) {
  while (!line.empty()) {
    std::string_view value = take_field(line, ' ');
    if (take_field(value, '=') == key) return value;
  }
  return {};
}

inline std::optional<int> number_field(std::string_view line, std::string_view key) {
  return parse_number<int>(field(line, key));
}

}  // namespace shmcheck::pmi
