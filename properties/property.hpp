// Properties: RapidCheck generates runs of a scenario, and shrinks the first that fails.
//
//   EXPECT_TRUE(holds({.must_reach = {"a rank gave up"}}, [&](Trial& trial) {
//     trial.run(scenario, World::Simulated, {.ranks = between(2U, 4U), .seed = any_seed()});
//   }));
#pragma once

#include <gtest/gtest.h>

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "shmcheck/properties/run.hpp"

namespace shmcheck::properties {

struct Property {
  /// `$SHMCHECK_CASES` overrides it.
  int cases = 50;
  /// The property fails unless some case reaches each of these states: by `reach` in the scenario
  /// (scenarios/scenario.hpp), or by `Trial::reach`.
  std::set<std::string> must_reach;
};

/// What a property's body uses to try one case.
class Trial {
 public:
  /// Fails the case unless the run passes.
  ScenarioResult run(const Scenario& scenario, World world, const RunOptions& run);
  void reach(const std::string& state) { unreached_.erase(state); }

 private:
  friend testing::AssertionResult holds(const Property& property, const std::function<void(Trial&)>& body);

  std::set<std::string> unreached_;
  /// The latest, and so the smallest.
  std::optional<ScenarioResult> failure_;
  bool is_brief_ = false;
};

/// Calls `body` for each case. It may use RapidCheck's generators and assertions, or those below.
/// The cases are the same every time, unless `$SHMCHECK_SEED` is another number than 0, or `fresh`.
testing::AssertionResult holds(const Property& property, const std::function<void(Trial&)>& body);

/// From 0 to `most`, evenly; shrinks towards 0.
std::uint64_t up_to(std::uint64_t most);

/// Both ends included; shrinks towards `least`.
template <std::integral Number>
Number between(Number least, Number most) {
  return static_cast<Number>(least + up_to(most - least));
}

/// Does not shrink, since no seed is simpler than another.
std::uint64_t any_seed();

}  // namespace shmcheck::properties
