// What the hooks and common library functions do with their arguments.
#pragma once

#include <optional>
#include <string_view>

namespace shmcheck::sim::arch {

struct KnownCall {
  /// A letter for each argument, all in registers:
  ///   v  a value, which may be kept
  ///   a  an address that is neither kept nor followed
  ///   p  a pointer that is read through, perhaps written through, and not kept
  ///   o  a pointer that is only written through
  ///   r  the result, and a pointer to as many bytes as the third argument says, all overwritten
  std::string_view arguments;
  bool returns = true;
  bool may_throw = false;
  /// How many bytes each pointer reaches; 0 for its whole object.
  int pointee_size = 0;
};

std::optional<KnownCall> known_call(std::string_view name);

/// For a function of the C library with optional arguments, how many every call has.
std::optional<std::size_t> fixed_arguments(std::string_view name);

/// True for `setjmp` and its kin, whose caller continues along a path that its code does not show.
bool may_return_twice(std::string_view name);

}  // namespace shmcheck::sim::arch
