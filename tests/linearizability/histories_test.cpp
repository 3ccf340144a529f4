// The searches for a linearization agree with brute force on generated histories of each built-in kind.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "shmcheck/model/linearizability/built_in.hpp"
#include "shmcheck/model/linearizability/linearization.hpp"
#include "shmcheck/tests/linearizability/brute_force.hpp"

namespace shmcheck::tests {
namespace {

using namespace model::linear;

constexpr std::size_t no_limit = SIZE_MAX;

/// The results are those of a sequential run, with a few changed. Its points have a random partial order.
struct Generated {
  explicit Generated(std::uint32_t seed) : random(seed) {
    constexpr std::array kinds{"queue", "stack", "set", "map", "register", "lock"};
    const char* kind = kinds[below(kinds.size())];
    specification = built_in(kind, below(3)).value();
    const std::vector<std::string_view> names = operations_of(kind);
    history.resize(2 + below(2));
    State state = specification.initial;
    for (std::uint32_t count = 2 + below(4); count > 0; --count) {
      Operation operation{names[below(names.size())], below(2), below(2)};
      const Number result = specification.apply(state, operation);
      operation.result = result == would_block || below(8) == 0 ? below(2) : result;
      history[below(history.size())].push_back(operation);
    }
    for (std::uint32_t thread = 0; thread < history.size(); ++thread) {
      if (!history[thread].empty() && below(6) == 0) history[thread].back().result.reset();
      timing.insert(timing.end(), point_count(history[thread]), thread);
    }
    std::ranges::shuffle(timing, random);
    precedence = precedence_of(timing, history.size());
    for (std::uint32_t thread = 0; thread < history.size(); ++thread) loosen(thread);
  }

  std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>(random() % bound); }

  /// Lets some points know no more of another thread than the point before them did.
  void loosen(std::uint32_t thread) {
    for (std::uint32_t other = 0; other < history.size(); ++other) {
      std::uint32_t known = 0;
      for (std::vector<std::uint32_t>& needs : precedence[thread]) {
        if (other != thread && below(2) == 0) needs[other] = known;
        known = needs[other];
      }
    }
  }

  bool allows(const Timing& start) const {
    std::vector<std::uint32_t> passed(history.size());
    return std::ranges::all_of(start, [&](std::uint32_t thread) {
      const bool is_ready = std::ranges::equal(precedence[thread][passed[thread]], passed, std::less_equal());
      ++passed[thread];
      return is_ready;
    });
  }

  bool fits_every_timing() const {
    Timing each = timing;
    std::ranges::sort(each);
    do {
      if (allows(each) && !has_linearization(history, specification, each)) return false;
    } while (std::ranges::next_permutation(each).found);
    return true;
  }

  std::mt19937 random;
  Specification specification;
  History history;
  Timing timing;
  Precedence precedence;
};

std::uint32_t history_count(std::uint32_t usual) {
  const char* wanted = std::getenv("SHMCHECK_ORACLE_PROGRAMS");
  return wanted == nullptr ? usual : static_cast<std::uint32_t>(std::stoul(wanted));
}

TEST(Linearization, AgreesWithBruteForceUnderAPartialOrder) {
  std::array<int, 2> answers{};
  for (std::uint32_t seed = 0; seed < history_count(3000); ++seed) {
    const Generated made(seed);
    const bool fits =
        has_linearization(made.history, made.specification, [&](OperationId one, OperationId other) {
          return made.precedence[other.thread][2 * other.index][one.thread] > 2 * one.index + 1;
        });
    Automaton automaton(made.history, made.specification);
    const Linearization found = linearize(automaton, made.precedence, no_limit);
    ASSERT_EQ(found.answer, fits ? Answer::Fits : Answer::DoesNotFit) << seed;
    ASSERT_EQ(found.refusals.empty(), fits) << seed;
    ++answers[fits ? 1 : 0];
  }
  EXPECT_GT(std::min(answers[0], answers[1]), history_count(3000) / 10);
}

TEST(Linearization, AgreesWithBruteForceOnEveryTiming) {
  int bad_only_at_times = 0;
  for (std::uint32_t seed = 0; seed < history_count(600); ++seed) {
    const Generated made(seed);
    Automaton automaton(made.history, made.specification);
    auto [answer, timing] = linearize_every_timing(automaton, made.precedence, no_limit);
    ASSERT_EQ(answer, made.fits_every_timing() ? Answer::Fits : Answer::DoesNotFit) << seed;
    if (answer == Answer::Fits) continue;
    extend_timing(timing, made.precedence);
    ASSERT_TRUE(timing.size() == made.timing.size() && made.allows(timing)) << seed;
    ASSERT_FALSE(has_linearization(made.history, made.specification, timing)) << seed;
    bad_only_at_times += linearize(automaton, made.precedence, no_limit).answer == Answer::Fits ? 1 : 0;
  }
  EXPECT_GT(bad_only_at_times, 10);
}

TEST(Linearization, GivesUpAtItsLimit) {
  const History history(12, {{"push", 1, 0, 1}, {"size", 0, 0, 0}});
  Precedence unordered(history.size());
  for (std::uint32_t thread = 0; thread < history.size(); ++thread) {
    for (std::uint32_t point = 0; point < 4; ++point)
      unordered[thread].emplace_back(history.size())[thread] = point;
  }
  const Specification queue = built_in("queue", 0).value();
  Automaton automaton(history, queue);
  EXPECT_EQ(linearize(automaton, unordered, 100).answer, Answer::TooHard);
  EXPECT_EQ(linearize_every_timing(automaton, unordered, 2).answer, Answer::TooHard);
}

TEST(BuiltIn, GivesTheDocumentedResults) {
  const std::vector<std::tuple<const char*, Number, std::vector<Operation>>> runs{
      {"queue",
       2,
       {{"pop", 0, 0, no_value},
        {"push", 5, 0, 1},
        {"push", 6, 0, 1},
        {"push", 7, 0, 0},
        {"peek", 0, 0, 5},
        {"pop", 0, 0, 5},
        {"size", 0, 0, 1}}},
      {"stack",
       0,
       {{"push", 5, 0, 1}, {"push", 6, 0, 1}, {"pop", 0, 0, 6}, {"pop", 0, 0, 5}, {"peek", 0, 0, no_value}}},
      {"set",
       0,
       {{"insert", 5, 0, 1},
        {"insert", 5, 0, 0},
        {"insert", 4, 0, 1},
        {"contains", 5, 0, 1},
        {"remove", 5, 0, 1},
        {"remove", 5, 0, 0},
        {"contains", 5, 0, 0},
        {"size", 0, 0, 1}}},
      {"map",
       0,
       {{"put", 2, 1, no_value},
        {"insert", 1, 2, 1},
        {"insert", 2, 9, 0},
        {"put", 2, 7, 1},
        {"remove", 1, 0, 2},
        {"get", 1, 0, no_value},
        {"get", 2, 0, 7},
        {"size", 0, 0, 1}}},
      {"register",
       3,
       {{"add", 2, 0, 3},
        {"compare_exchange", 4, 9, 5},
        {"compare_exchange", 5, 8, 5},
        {"exchange", 1, 0, 8},
        {"write", 6, 0, any_result},
        {"read", 0, 0, 6}}},
      {"lock",
       0,
       {{"unlock", 0, 0, would_block},
        {"lock", 0, 0, any_result},
        {"try_lock", 0, 0, 0},
        {"lock", 0, 0, would_block},
        {"unlock", 0, 0, any_result},
        {"try_lock", 0, 0, 1}}}};
  for (const auto& [kind, parameter, operations] : runs) {
    Specification specification = built_in(kind, parameter).value();
    for (const Operation& operation : operations)
      EXPECT_EQ(specification.apply(specification.initial, operation), operation.result)
          << kind << " " << operation.name;
  }
}

}  // namespace
}  // namespace shmcheck::tests
