// Generates and shrinks the operations that each thread of a test makes, with RapidCheck, as Lincheck does.
// docs/linearizability.md describes it.
//
//   const auto plans = *shmcheck::plans({.threads = {{push, pop}, {push, pop}}});
//   RC_ASSERT(shmcheck::check(QUEUE_TEST, {.arguments = plans}).passed);
#pragma once

#include <rapidcheck.h>

#include <array>
#include <string>
#include <vector>

namespace shmcheck {

enum class Argument {
  /// A number from 1 up that no other argument of the plans has, so that each value can be told from the
  /// others.
  Fresh,
  /// One of a few numbers from 0 up, so that operations collide.
  Key,
};

struct OperationKind {
  /// Without `:` or `,`.
  std::string name;
  std::vector<Argument> arguments{};
};

struct PlanOptions {
  /// For each thread, the operations that it may make. A part that runs before or after the others is one
  /// too.
  std::vector<std::vector<OperationKind>> threads;
  std::size_t most_operations = 3;
  unsigned keys = 2;
};

namespace detail {

/// The index of its kind, and a key for each argument.
using PlannedOperation = std::pair<std::size_t, std::array<unsigned, 2>>;

inline rc::Gen<std::vector<PlannedOperation>> plan_of_thread(std::size_t kinds, const PlanOptions& options) {
  if (kinds == 0) return rc::gen::just(std::vector<PlannedOperation>());
  const auto key = rc::gen::inRange(0U, options.keys);
  const auto operation = rc::gen::pair(rc::gen::inRange<std::size_t>(0, kinds),
                                       rc::gen::container<std::array<unsigned, 2>>(key));
  // A container has at most as many items as its size, and shrinks by losing any of them.
  return rc::gen::resize(
      static_cast<int>(options.most_operations),
      rc::gen::container<std::vector<PlannedOperation>>(rc::gen::resize(rc::kNominalSize, operation)));
}

}  // namespace detail

/// One word for each thread, such as `push:1,pop`, which the program reads with `shmcheck_next_operation`.
inline rc::Gen<std::vector<std::string>> plans(const PlanOptions& options) {
  return rc::gen::exec([options] {
    std::vector<std::string> words;
    unsigned fresh = 0;
    for (const std::vector<OperationKind>& kinds : options.threads) {
      std::string& word = words.emplace_back();
      for (const auto& [kind, keys] : *detail::plan_of_thread(kinds.size(), options)) {
        word += (word.empty() ? "" : ",") + kinds[kind].name;
        for (std::size_t index = 0; index < kinds[kind].arguments.size(); ++index)
          word += ":" +
                  std::to_string(kinds[kind].arguments[index] == Argument::Fresh ? ++fresh : keys.at(index));
      }
    }
    return words;
  });
}

}  // namespace shmcheck
