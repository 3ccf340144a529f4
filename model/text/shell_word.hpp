// Quoting, for commands that a user may paste into a shell.
#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

namespace shmcheck::model {

inline std::string shell_word(const std::string& word) {
  const auto is_safe = [](unsigned char byte) {
    return byte >= 0x80 || std::isalnum(byte) != 0 ||
           std::string_view("_./+,:@=-").find(static_cast<char>(byte)) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_safe)) return word;
  std::string quoted = "'";
  for (const char character : word)
    quoted += character == '\'' ? std::string("'\\''") : std::string(1, character);
  return quoted + "'";
}

}  // namespace shmcheck::model
