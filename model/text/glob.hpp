// The globs of suppressions, `--keep` and `--allow-unreached`, in which `*` also matches `/`.
#pragma once

#include <fnmatch.h>

#include <algorithm>
#include <span>
#include <string>

namespace shmcheck::model {

inline bool fits_glob(const std::string& glob, const std::string& text) {
  return fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

inline bool fits_any(std::span<const std::string> globs, const std::string& text) {
  return std::ranges::any_of(globs, [&](const std::string& glob) { return fits_glob(glob, text); });
}

/// The glob that only `text` fits.
inline std::string glob_for(const std::string& text) {
  std::string glob;
  for (const char letter : text) {
    if (letter == '*' || letter == '?' || letter == '[' || letter == '\\') glob += '\\';
    glob += letter;
  }
  return glob;
}

}  // namespace shmcheck::model
