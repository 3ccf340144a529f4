// Finds an expression for a range of bytes, starting from the variables that are in scope.
#pragma once

#include <functional>
#include <string>

#include "shmcheck/traces/dwarf/types.hpp"

namespace shmcheck::traces::dwarf {

struct Root {
  std::string_view name;
  const Type* type = nullptr;
  Location location;
};

struct Question {
  const model::StoppedThread* thread = nullptr;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  /// The earlier of two roots that give equally good names wins.
  std::vector<Root> roots;
  /// Whether the program uses the pointer of this name as an array. Its type cannot tell, and
  /// without this the data behind a header would be called `header[3].count`.
  std::function<bool(std::string_view pointer)> is_array;
};

/// Empty if the roots lead to no object that holds all the bytes.
std::string find_name(const Question& question);

}  // namespace shmcheck::traces::dwarf
