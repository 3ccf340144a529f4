// Conditions that are false in most checks.
//
// An execution runs more code than the processor's instruction cache holds. These hints make the compiler lay
// the code for the other case aside.
#pragma once

namespace shmcheck::sim {

constexpr bool rarely(bool condition) { return __builtin_expect(static_cast<long>(condition), 0) != 0; }

/// A `bool` of which each test has that hint.
class RareFlag {
 public:
  constexpr RareFlag(bool is_set = false) : is_set_(is_set) {}
  constexpr operator bool() const { return rarely(is_set_); }

 private:
  bool is_set_;
};

}  // namespace shmcheck::sim
