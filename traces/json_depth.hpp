// Guards the JSON library, which copies a value by recursion and so overflows the stack on a deep one.
#pragma once

#include <string_view>

namespace shmcheck::traces {

/// Far more than any of our files has.
inline constexpr int most_json_levels = 64;

inline bool is_nested_too_deeply(std::string_view json) {
  int depth = 0;
  bool is_in_string = false;
  for (std::size_t index = 0; index < json.size() && depth <= most_json_levels; ++index) {
    const char letter = json[index];
    if (letter == '"') is_in_string = !is_in_string;
    if (is_in_string) {
      if (letter == '\\') ++index;
    } else if (letter == '[' || letter == '{') {
      ++depth;
    } else if (letter == ']' || letter == '}') {
      --depth;
    }
  }
  return depth > most_json_levels;
}

}  // namespace shmcheck::traces
