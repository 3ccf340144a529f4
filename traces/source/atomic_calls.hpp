// Finds the calls of atomic and synchronising functions in C or C++ source, by their names alone.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace shmcheck::traces::source {

/// Both ends are included.
struct Lines {
  std::uint32_t first = 1;
  std::uint32_t last = UINT32_MAX;
};

/// Bytes of the source.
struct Extent {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::string_view in(std::string_view text) const { return text.substr(begin, end - begin); }
};

struct AtomicCall {
  enum class Form : std::uint8_t {
    /// `atomic_load(p)`, whose order is `seq_cst`.
    Implicit,
    /// `atomic_load_explicit(p, order)` and `atomic_thread_fence(order)`.
    Explicit,
    /// `__atomic_load_n(p, order)`.
    BuiltIn,
    /// `x.load()` or `x.load(order)`.
    Member,
    /// It has no order to choose, as `pthread_mutex_lock` and `__sync_fetch_and_add`.
    Fixed,
  };

  Form form = Form::Fixed;
  /// As in a step, such as `load`, `fetch_add` or `fence`. Empty if the form is `Fixed`.
  std::string operation;
  /// A member function without an order may be of any class.
  bool is_surely_atomic = true;
  Extent name;
  /// The arguments that give its orders.
  std::vector<Extent> orders;
  /// Just after its last argument, or its opening parenthesis if it has none.
  std::size_t end_of_arguments = 0;

  /// From its name to its closing parenthesis; the same from the start of its statement.
  Lines lines;
  Lines statement;
  /// The innermost group between two of `#if`, `#else` and `#endif`; the whole file if there is none.
  Lines conditional;
};

/// A program may be checked where its sources are not.
std::string text_or_nothing(const std::string& path);

/// Leaves out comments, strings, declarations and the definitions of macros.
std::vector<AtomicCall> find_atomic_calls(std::string_view text);

}  // namespace shmcheck::traces::source
