// What every scenario uses. A scenario reads its workload from its arguments, and asserts that the
// runtime does what the reference model says. Nothing here allocates, since `malloc` may be made to fail.
#pragma once

#undef NDEBUG
#include <cassert>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "shmcheck/impl/base/parse.hpp"

namespace scenario {

/// Marks an interesting state, for `Property::must_reach`.
inline void reach(const char* state) {
  const char* sought = std::getenv("SHMCHECK_SEEK");
  if (sought == nullptr || std::string_view(sought) != state) return;
  std::fprintf(stderr, "reached: %s\n", state);
  std::abort();
}

/// Removes the first of the numbers in `text`, such as `3,0,16`, and returns it.
inline std::size_t take_number(std::string_view& text) {
  const std::optional<std::size_t> number =
      shmcheck::parse_number<std::size_t>(shmcheck::take_field(text, ','));
  assert(number);
  return *number;
}

}  // namespace scenario
