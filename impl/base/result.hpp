// A value or an error. The runtime throws no exceptions.
#pragma once

#include <cstdlib>
#include <new>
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

/// An error is large, so a success neither clears nor copies its place.
template <>
class [[nodiscard]] Result<void> {
 public:
  Result() {}
  Result(const Error& error) : has_failed_(true), error_(error) {}  // NOLINT(google-explicit-constructor)
  Result(const Result& other) { *this = other; }
  Result& operator=(const Result& other) {
    has_failed_ = other.has_failed_;
    if (has_failed_ && this != &other) new (&error_) Error(other.error_);
    return *this;
  }

  explicit operator bool() const { return !has_failed_; }

  [[nodiscard]] const Error& error() const {
    if (!has_failed_) std::abort();
    return error_;
  }

 private:
  bool has_failed_ = false;
  union {
    Error error_;  // NOLINT(readability-identifier-naming)
  };
};

}  // namespace shmcheck
