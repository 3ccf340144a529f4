// Windows against the models of their cells and epochs, in both worlds.
#include "shmcheck/properties/queue_workloads.hpp"
#include "shmcheck/properties/window_plans.hpp"

namespace shmcheck::properties {
namespace {

/// On one processor the ranks sleep as they wait.
RunOptions window_run(std::optional<Protocol> protocol, bool has_wrong_calls = false) {
  RunOptions run = any_window_plan({between(2U, 3U), protocol, has_wrong_calls});
  run.cpus = up_to(3) == 3 ? run.cpus : 1;
  run.executions = 6;
  return run;
}

class WindowProperty : public testing::TestWithParam<World> {
 protected:
  testing::AssertionResult follows_the_models(Property property, std::optional<Protocol> protocol,
                                              bool has_wrong_calls = false) {
    if (GetParam() == World::Real) property.cases /= 2;
    return holds(property, [&](Trial& trial) {
      trial.run(scenario_, GetParam(), window_run(protocol, has_wrong_calls));
    });
  }

 private:
  const Scenario scenario_{"windows"};
};

TEST_P(WindowProperty, AFenceCompletesAll) {
  EXPECT_TRUE(follows_the_models({.cases = 20}, Protocol::Fence));
}

TEST_P(WindowProperty, NoOperationLandsOutsideItsExposure) {
  EXPECT_TRUE(follows_the_models({.cases = 20}, Protocol::PostAndStart));
}

TEST_P(WindowProperty, LocksExcludeAndFreeingWaitsForThem) {
  EXPECT_TRUE(
      follows_the_models({.cases = 24, .must_reach = {"a lock passes between ranks"}}, Protocol::Lock));
}

TEST_P(WindowProperty, AccumulatesAreAtomicAndFlushesComplete) {
  EXPECT_TRUE(follows_the_models({.cases = 20}, Protocol::LockAll));
}

TEST_P(WindowProperty, WrongCallsFailAndChangeNothing) {
  EXPECT_TRUE(follows_the_models(
      {.cases = 24, .must_reach = {"a call is out of turn", "an operation is out of range"}}, std::nullopt,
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
  EXPECT_TRUE(holds({.cases = 16}, [&](Trial& trial) {
    RunOptions run = window_run(std::nullopt);
    run.cpus = 1;
    run.environment = {"SHMCHECK_PROMPT=1"};
    trial.run(scenario, World::Simulated, run);
  }));
}

/// Explores every execution of a protocol of scenarios/window_protocols.cpp.
testing::AssertionResult verified(const char* protocol, std::set<std::string> states = {}) {
  const Scenario scenario("window_protocols");
  return holds({.cases = 1, .must_reach = std::move(states)}, [&](Trial& trial) {
    trial.run(scenario, World::Simulated,
              {.arguments = {protocol}, .search = Search::Exhaustive, .executions = 100'000});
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

}  // namespace
}  // namespace shmcheck::properties
