// How a program that has been linked with libraries for `dlopen` describes them to the model of that call.
#pragma once

#include <string_view>

namespace shmcheck::sim {

/// Each library has first an entry without a name, for the function that runs its constructors once.
struct LibraryEntry {
  const char* path;
  const char* name;
  void* address;
};

inline constexpr std::string_view library_table_symbol = "__shmcheck_libraries";

/// What stands before and after the path in the finding for a library that the table lacks.
inline constexpr std::string_view missing_library_prefix = "dlopen of ";
inline constexpr std::string_view missing_library_suffix =
    ", which is no library that `shmcheck cc` can add to this program,";

}  // namespace shmcheck::sim
