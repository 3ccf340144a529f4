// The one table behind both the C library's names for system calls and `syscall`.
#pragma once

#include <array>
#include <type_traits>
#include <utility>

#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

using SystemCallArguments = std::array<long, 6>;

/// Throws if the number is taken.
void add_to_system_calls(long number, long (*serve)(const SystemCallArguments&));

template <class To, class From>
To convert_register(From value) {
  if constexpr (std::is_pointer_v<To> || std::is_pointer_v<From>) {
    return reinterpret_cast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class Returned, class... Parameters>
long call_with_registers(Returned (*function)(Parameters...), const SystemCallArguments& arguments) {
  return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    return convert_register<long>(function(convert_register<Parameters>(arguments[Index])...));
  }
  (std::index_sequence_for<Parameters...>{});
}

/// Registers `Function` under `number` and `names`. It must fail as libc's wrappers do, with -1 and `errno`.
template <auto Function>
void add_system_call(Imports& imports, long number, std::initializer_list<std::string_view> names = {}) {
  imports.model(names, Function);
  add_to_system_calls(
      number, [](const SystemCallArguments& arguments) { return call_with_registers(Function, arguments); });
}

void add_syscall_import(Imports& imports);

}  // namespace shmcheck::sim
