// What each name that a program imports stands for. A name not listed here is `unsupported` when used.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <unordered_map>

namespace shmcheck::sim {

struct Import {
  enum class Kind : std::uint8_t {
    Model,
    /// A model that takes arguments on the stack.
    WideModel,
    /// The hook of a plain or volatile access. The gate skips it for an address on a private stack.
    AccessHook,
    Host,
    ProcessDatum,
  };

  Kind kind;
  /// An address, or for a datum an offset among the process's locals.
  std::uintptr_t target;
};

/// Names must be string literals.
class Imports {
 public:
  /// A function that we implement, under the rules in api/calls.hpp.
  template <class Result, class... Arguments>
  void model(std::string_view name, Result (*function)(Arguments...)) {
    constexpr std::size_t argument_registers = 6;
    constexpr bool wide = sizeof...(Arguments) > argument_registers || ((sizeof(Arguments) > 8) || ...);
    add(name, {wide ? Import::Kind::WideModel : Import::Kind::Model, address_of(function)});
  }

  template <class Result, class... Arguments>
  void model(std::string_view name, Result (*function)(Arguments..., ...)) {
    add(name, {Import::Kind::WideModel, address_of(function)});
  }

  template <class Lambda>
  void model(std::string_view name, Lambda lambda) {
    model(name, +lambda);
  }

  template <class Function>
  void model(std::initializer_list<std::string_view> names, Function function) {
    for (const std::string_view name : names) model(name, function);
  }

  template <class Pointer>
  void access_hook(std::string_view name, void (*function)(Pointer)) {
    add(name, {Import::Kind::AccessHook, address_of(function)});
  }

  /// Binds to the host's own function or constant, which must keep no state and touch no shared memory.
  template <class T>
  void host(std::string_view name, T* function_or_constant) {
    add(name, {Import::Kind::Host, address_of(function_or_constant)});
  }

  /// Binds a variable of the C library, such as `environ`, to a `ProcessLocal`.
  template <class Local>
  void datum(std::string_view name, const Local& variable) {
    add(name, {Import::Kind::ProcessDatum, variable.offset()});
  }

  /// Also under the other names that compilers and glibc have for it. Null if there is none.
  const Import* find(std::string_view name) const;

 private:
  template <class T>
  static std::uintptr_t address_of(T* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer);
  }

  /// Throws if the name is taken.
  void add(std::string_view name, Import import);

  std::unordered_map<std::string_view, Import> imports_;
};

}  // namespace shmcheck::sim
