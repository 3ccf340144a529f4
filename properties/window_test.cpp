// Windows against the models of their cells and epochs, in both worlds.
#include "shmcheck/properties/window_plans.hpp"
#include "shmcheck/properties/workloads.hpp"

namespace shmcheck::properties {
namespace {

/// On one processor the ranks sleep as they wait. As in `any_waiting`, the other way is rarer.
RunOptions window_run(std::optional<Protocol> protocol, bool has_wrong_calls = false) {
  RunOptions run = any_window_plan({between(2U, 3U), protocol, has_wrong_calls});
  run.cpus = up_to(9) == 9 ? run.cpus : 1;
  run.executions = 6;
  return run;
}

class WindowProperty : public testing::TestWithParam<World> {
 protected:
  testing::AssertionResult follows_the_models(const Property& property, std::optional<Protocol> protocol,
                                              bool has_wrong_calls = false) {
    return holds(property, [&](Trial& trial) {
      trial.run(scenario_, GetParam(), window_run(protocol, has_wrong_calls));
    });
  }

 private:
  const Scenario scenario_{"windows"};
};

TEST_P(WindowProperty, AFenceCompletesAll) {
  EXPECT_TRUE(follows_the_models({.cases = 14}, Protocol::Fence));
}

TEST_P(WindowProperty, NoOperationLandsOutsideItsExposure) {
  EXPECT_TRUE(follows_the_models({.cases = 14}, Protocol::PostAndStart));
}

TEST_P(WindowProperty, LocksExcludeAndFreeingWaitsForThem) {
  EXPECT_TRUE(
      follows_the_models({.cases = 16, .must_reach = {"an increment finds an earlier one"}}, Protocol::Lock));
}

TEST_P(WindowProperty, AccumulatesAreAtomicAndFlushesComplete) {
  EXPECT_TRUE(follows_the_models({.cases = 14}, Protocol::LockAll));
}

TEST_P(WindowProperty, WrongCallsFailAndChangeNothing) {
  EXPECT_TRUE(follows_the_models(
      {.cases = 16, .must_reach = {"a call is out of turn", "an operation is out of range"}}, std::nullopt,
      true));
}

INSTANTIATE_TEST_SUITE_P(In, WindowProperty, testing::Values(World::Simulated, World::Real), world_name);

TEST(WindowUnderFaults, NamesTheDeadAndLeavesNobodyWaiting) {
  const Scenario scenario("windows");
  EXPECT_TRUE(holds({.cases = 10, .must_reach = {"a dead rank is named"}}, [&](Trial& trial) {
    RunOptions run = with_any_faults(window_run(std::nullopt));
    run.executions = 20;
    trial.run(scenario, World::Simulated, run);
  }));
}

TEST(NoWakeIsLost, InWindows) {
  const Scenario scenario("windows");
  EXPECT_TRUE(holds({.cases = 12}, [&](Trial& trial) {
    RunOptions run = window_run(std::nullopt);
    run.cpus = 1;
    run.environment = {"SHMCHECK_PROMPT=1"};
    trial.run(scenario, World::Simulated, run);
  }));
}

/// Follows one plan on a created window, whose narrow race generated plans seldom meet.
testing::AssertionResult survives(RunOptions run, const std::vector<std::string>& plan) {
  const Scenario scenario("windows");
  run.arguments = {number_list({static_cast<std::uint64_t>(scenario::window_plan::Flavour::Created), 0, 0})};
  run.arguments.insert(run.arguments.end(), plan.begin(), plan.end());
  return holds({.cases = 1}, [&](Trial& trial) {
    run.seed = any_seed();
    trial.run(scenario, World::Simulated, run);
  });
}

TEST(NoWakeIsLost, ByAnUnlock) {
  EXPECT_TRUE(survives(
      {.ranks = 2, .environment = {"SHMCHECK_PROMPT=1"}, .executions = 200, .cpus = 1},
      {"lock,0,0,0,0,0,0,1", "unlock,0,0,0", "lock,1,0,0,0,0,0,1", "unlock,1,0,0", "free,0", "free,1"}));
}

TEST(AWindowRequest, IsCarriedOutWhenItsExposureEnds) {
  EXPECT_TRUE(survives({.ranks = 2, .search = Search::Exhaustive, .executions = 100'000},
                       {"post,1,0,1", "start,0,0,2", "put,0,0,1,0,1,1,7", "complete,0", "wait,1",
                        "holds,1,0,0,0,0,0,7", "fence,0", "fence,1", "put,0,0,1,0,1,1,9", "fence,0",
                        "fence,1", "holds,1,0,0,0,0,0,9", "free,0", "free,1"}));
}

TEST(AWindowRequest, NeitherPrecedesCreationNorOutlivesFree) {
  EXPECT_TRUE(survives(
      {.ranks = 2, .search = Search::Exhaustive, .executions = 100'000},
      {"lock,0,0,1", "put,0,0,1,0,1,1,7", "unlock,0,0,1", "free,0", "free,1", "holds,1,0,0,0,0,0,7"}));
}

// Ranks 1 and 0 put into the same cell of rank 2, in that order.
TEST(AWindowRequest, IsNotOvertakenByTheNextEpoch) {
  std::vector<std::string> plan;
  for (const char* step : {"put,1,0,2,0,1,1,7", "put,0,0,2,0,1,1,9", "holds,2,0,0,0,0,0,9"})
    plan.insert(plan.end(), {"fence,0", "fence,1", "fence,2", step});
  plan.insert(plan.end(), {"free,0", "free,1", "free,2"});
  EXPECT_TRUE(survives({.ranks = 3, .executions = 1000}, plan));
}

/// Explores every execution of a protocol of scenarios/window_protocols.cpp.
testing::AssertionResult verified(const char* protocol, std::set<std::string> states = {},
                                  std::uint32_t cpus = 2) {
  const Scenario scenario("window_protocols");
  return holds({.cases = 1, .must_reach = std::move(states)}, [&](Trial& trial) {
    RunOptions run{.ranks = 2, .arguments = {protocol}, .search = Search::Exhaustive, .executions = 100'000};
    run.cpus = cpus;
    run.loop_turns = 8;
    trial.run(scenario, World::Simulated, run);
  });
}

TEST(WindowOrders, AFenceOrdersPlainAccesses) { EXPECT_TRUE(verified("fence")); }

TEST(WindowOrders, AReaderAndAWriterExcludeEachOther) {
  EXPECT_TRUE(verified("shared", {"the reader is first", "the writer is first"}));
}

TEST(WindowOrders, AReplacementHandsOver) { EXPECT_TRUE(verified("replace", {"the flag is seen"})); }

TEST(WindowOrders, ASumHandsOver) { EXPECT_TRUE(verified("add")); }

TEST(WindowOrders, AMaximumHandsOver) { EXPECT_TRUE(verified("maximum")); }

TEST(WindowOrders, AFlushIsAFullFence) { EXPECT_TRUE(verified("flush")); }

TEST(WindowOrders, WideElementsAreAddedInTurn) { EXPECT_TRUE(verified("wide")); }

TEST(WindowOrders, ASpinningRankMeetsItsPeer) { EXPECT_TRUE(verified("spin")); }

TEST(WindowOrders, AYieldingRankMeetsItsPeer) { EXPECT_TRUE(verified("spin", {}, 1)); }

}  // namespace
}  // namespace shmcheck::properties
