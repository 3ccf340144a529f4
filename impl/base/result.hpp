// A value or an error. The runtime throws no exceptions.
#pragma once

#include <cstdlib>
#include <utility>
#include <variant>

#include "shmcheck/impl/base/error.hpp"

namespace shmcheck {

/// True if it holds a value. Asking for the side that it does not hold aborts.
template <class T>
class [[nodiscard]] Result {
 public:
  // Implicit, so that a function can return either side as it is.
  Result(T value) : state_(std::move(value)) {}  // NOLINT(google-explicit-constructor)
  Result(const Error& error) : state_(error) {}  // NOLINT(google-explicit-constructor)

  explicit operator bool() const { return std::holds_alternative<T>(state_); }

  T& operator*() { return held(std::get_if<T>(&state_)); }
  const T& operator*() const { return held(std::get_if<T>(&state_)); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }

  [[nodiscard]] const Error& error() const { return held(std::get_if<Error>(&state_)); }

 private:
  template <class Side>
  static Side& held(Side* side) {
    if (side == nullptr) std::abort();
    return *side;
  }

  std::variant<T, Error> state_;
};

template <>
class [[nodiscard]] Result<void> : private Result<std::monostate> {
 public:
  Result() : Result<std::monostate>(std::monostate()) {}
  Result(const Error& error) : Result<std::monostate>(error) {}  // NOLINT(google-explicit-constructor)

  using Result<std::monostate>::operator bool;
  using Result<std::monostate>::error;
};

}  // namespace shmcheck
