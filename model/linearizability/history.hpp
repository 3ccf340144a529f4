// The operations that threads have made on one object, and the specification that they are held to.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

namespace shmcheck::model::linear {

using Number = std::int64_t;

// Results that are no values, as shmcheck.h defines them.
/// Agrees with every other result.
inline constexpr Number any_result = INT64_MIN;
inline constexpr Number no_value = INT64_MIN + 1;
/// Of a specification only: the operation cannot take effect in this state.
inline constexpr Number would_block = INT64_MIN + 2;

struct Operation {
  std::string_view name;
  Number first = 0;
  Number second = 0;
  /// Empty if its thread was killed in it. It may then have taken effect, or not.
  std::optional<Number> result;
};

/// For each thread its operations, in program order. Only a thread's last can lack a result.
using History = std::vector<std::vector<Operation>>;

struct OperationId {
  std::uint32_t thread = 0;
  std::uint32_t index = 0;

  auto operator<=>(const OperationId&) const = default;
};

/// A thread's points are its calls and returns: the call of operation i is point 2i, and its return 2i + 1.
inline std::uint32_t point_count(const std::vector<Operation>& operations) {
  return static_cast<std::uint32_t>(2 * operations.size()) -
         (operations.empty() || operations.back().result ? 0 : 1);
}

/// A partial order of points. For each thread and each of its points: how many of each thread's come before
/// it.
using Precedence = std::vector<std::vector<std::vector<std::uint32_t>>>;

/// A total order of points: the thread of each.
using Timing = std::vector<std::uint32_t>;

using State = std::vector<Number>;

struct Specification {
  State initial;
  /// Makes the operation take effect, and returns its result. It must be a pure function.
  std::function<Number(State&, const Operation&)> apply;
};

/// A specification as a graph of numbered states, which grows as a search asks for it. State 0 is the initial
/// one.
class Automaton {
 public:
  struct Transition {
    std::uint32_t state;
    /// What the specification gives, and whether the operation may give that.
    Number result;
    bool is_allowed;
  };

  Automaton(const History& history, const Specification& specification);

  const History& history() const { return history_; }
  Transition after(std::uint32_t state, OperationId operation);

 private:
  std::uint32_t number_of(State state);

  const History& history_;
  const Specification& specification_;
  std::map<State, std::uint32_t> numbers_;
  std::vector<const State*> states_;
  std::map<std::pair<std::uint32_t, OperationId>, Transition> transitions_;
};

}  // namespace shmcheck::model::linear
