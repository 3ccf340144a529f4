// What each name that a program imports stands for. A name not listed here is `unsupported` when used.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <utility>

namespace shmcheck::sim {

/// A model's arguments in general-purpose registers, up to the first that is a struct or a double word.
struct IntegerArguments {
  template <class... Arguments>
  static constexpr IntegerArguments of(bool is_variadic) {
    IntegerArguments made{.is_variadic = is_variadic};
    (void)(made.add<Arguments>() && ...);
    return made;
  }

  /// How many bytes of each every caller sets. A model may declare an `int` as something wider.
  std::array<std::uint8_t, 6> sizes{};
  std::uint8_t count = 0;
  bool is_variadic = false;

 private:
  template <class T>
  constexpr bool add() {
    if (std::is_floating_point_v<T>) return true;
    if (!std::is_scalar_v<T> || sizeof(T) > 8 || count == sizes.size()) return false;
    sizes[count++] = sizeof(T) < sizeof(int) ? sizeof(T) : sizeof(int);
    return true;
  }
};

struct Import {
  enum class Kind : std::uint8_t {
    Model,
    /// A model that takes arguments on the stack.
    WideModel,
    /// The hook of a plain or volatile access. The gate skips it for an address on a private stack.
    AccessHook,
    /// The same, for an address and a size.
    RangeHook,
    Host,
    ProcessDatum,
  };

  Kind kind;
  /// An address, or for a datum an offset among the process's locals.
  std::uintptr_t target;
  IntegerArguments arguments{};
  std::string_view name{};
};

/// Names must be string literals.
class Imports {
 public:
  /// A function that we implement, under the rules in api/calls.hpp.
  template <class Result, class... Arguments>
  void model(std::string_view name, Result (*function)(Arguments...)) {
    constexpr std::size_t argument_registers = 6;
    constexpr bool wide = sizeof...(Arguments) > argument_registers || ((sizeof(Arguments) > 8) || ...);
    add(name, {wide ? Import::Kind::WideModel : Import::Kind::Model, address_of(function),
               IntegerArguments::of<Arguments...>(false)});
  }

  template <class Result, class... Arguments>
  void model(std::string_view name, Result (*function)(Arguments..., ...)) {
    add(name, {Import::Kind::WideModel, address_of(function), IntegerArguments::of<Arguments...>(true)});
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

  template <class Pointer>
  void access_hook(std::string_view name, void (*function)(Pointer, std::size_t)) {
    add(name, {Import::Kind::RangeHook, address_of(function)});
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

  /// Puts `function` in the place of a model of the same type, and returns that model.
  template <class Function>
  Function* intercept(std::string_view name, Function* function) {
    return reinterpret_cast<Function*>(std::exchange(imports_.at(name).target, address_of(function)));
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
