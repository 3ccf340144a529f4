// Formats as printf does, with every access to the program's memory checked.
#pragma once

#include <cstdarg>
#include <optional>
#include <string_view>

#include "shmcheck/sim/load/imports.hpp"
#include "shmcheck/sim/models/libc/scratch.hpp"

namespace shmcheck::sim::libc {

/// The text lives in `scratch`. There is none, and `errno` is set, where printf would fail.
std::optional<std::string_view> format_checked(Scratch& scratch, const char* format, va_list arguments,
                                               std::string_view operation);

/// The size of the integer that a length modifier such as `hh` stands for.
std::size_t integer_bytes(std::string_view length);

/// Registers a function that takes `Fixed` arguments, a format and a `va_list`, and its variadic form.
template <auto Function, class... Fixed>
class Forms {
 public:
  static void add(Imports& imports, std::string_view variadic_name, std::string_view list_name) {
    imports.model(variadic_name, variadic);
    imports.model(list_name, Function);
  }

  static int variadic(Fixed... fixed, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int result = Function(fixed..., format, arguments);
    va_end(arguments);
    return result;
  }
};

}  // namespace shmcheck::sim::libc
