// A node's barrier and blocks against their models, in both worlds.
#include <vector>

#include "shmcheck/model/reference/blocks_model.hpp"
#include "shmcheck/properties/workloads.hpp"

namespace shmcheck::properties {
namespace {

using model::Fault;
using std::to_string;
using testing::AssertionResult;

enum class Stays : std::uint8_t { Alike, Differ };

RunOptions barrier_run(Stays stays) {
  RunOptions run{.ranks = between(2U, 5U), .seed = any_seed()};
  run.cpus = between(1U, 6U);
  run.arguments = {"barrier", to_string(up_to(static_cast<std::uint64_t>(WaitMode::Sleep)))};
  const std::uint64_t rounds = between(1, 5);
  for (std::uint32_t rank = 0; rank < run.ranks; ++rank) {
    run.arguments.push_back(to_string(stays == Stays::Alike ? rounds : rounds - up_to(1)));
  }
  return run;
}

/// Nobody leaves a round before all have entered it, and then sees what they wrote before.
AssertionResult barrier_is_safe(const Scenario& scenario, World world) {
  return holds({.cases = 20, .must_reach = {"a peer is a round ahead"}},
               [&](Trial& trial) { trial.run(scenario, world, barrier_run(Stays::Alike)); });
}

/// A round that all enter ends well. One that a rank never enters ends with an error that names that rank.
AssertionResult barrier_progresses(const Scenario& scenario, World world) {
  return holds({.cases = world == World::Real ? 8 : 20, .must_reach = {"a rank that left is blamed"}},
               [&](Trial& trial) { trial.run(scenario, world, barrier_run(Stays::Differ)); });
}

/// Steps in which no rank reads a block that another writes between the same two barriers.
std::vector<std::string> block_steps(std::uint32_t ranks, std::size_t block_bytes) {
  const auto access = [&](const char* verb, std::uint32_t rank) {
    const std::size_t offset = up_to(3) == 0 ? up_to(block_bytes + 1) : 0;
    const std::size_t size = up_to(std::min(block_bytes + 1, model::BlockModel::max_bytes));
    return std::string(verb) + "," + number_list({rank, offset, size});
  };
  std::vector<std::string> steps;
  for (int phases = between(1, 2); phases > 0; --phases) {
    for (std::uint32_t rank = 0; rank < ranks; ++rank) {
      if (up_to(3) != 0) steps.push_back(access("put", rank));
    }
    steps.emplace_back("barrier");
    for (int reads = between(0, 8); reads > 0; --reads) {
      const char* verb = up_to(1) == 0 ? "get" : "query";
      const std::string step = access(verb, between(0U, ranks - 1));
      steps.push_back(step + "," + to_string(up_to(up_to(ranks))));
    }
    steps.emplace_back("barrier");
  }
  return steps;
}

/// Put, get and query give the model's bytes or the model's refusal, however the ranks are spread.
AssertionResult blocks_match_their_model(const Scenario& scenario, World world) {
  Property property{.cases = 30,
                    .must_reach = {"a put is read", "a lone rank reads its put", "an access is out of bounds",
                                   "shared memory is off"}};
  if (world == World::Simulated) property.must_reach.insert("a put is read on a later host");
  return holds(property, [&](Trial& trial) {
    RunOptions run{.ranks = between(1U, 5U), .seed = any_seed(), .executions = 3};
    if (world == World::Simulated) run.nodes = between(1U, std::min(run.ranks, 2U));
    const bool shared = up_to(5) != 5;
    const bool in_file = up_to(1) == 1;
    const std::size_t block_bytes = up_to(model::BlockModel::max_bytes);
    run.arguments = block_steps(run.ranks, block_bytes);
    run.arguments.insert(run.arguments.begin(),
                         {"blocks", number_list({run.nodes, shared, in_file, block_bytes})});
    trial.run(scenario, world, run);
  });
}

class NodeProperty : public testing::TestWithParam<World> {};

TEST_P(NodeProperty, BarrierIsSafe) { EXPECT_TRUE(barrier_is_safe(Scenario("node"), GetParam())); }
TEST_P(NodeProperty, BarrierProgresses) { EXPECT_TRUE(barrier_progresses(Scenario("node"), GetParam())); }
TEST_P(NodeProperty, BlocksMatchTheirModel) {
  EXPECT_TRUE(blocks_match_their_model(Scenario("node"), GetParam()));
}

INSTANTIATE_TEST_SUITE_P(In, NodeProperty, testing::Values(World::Simulated, World::Real), world_name);

TEST(NodeUnderFaults, BarrierIsSafeAndProgresses) {
  const Scenario scenario("node");
  EXPECT_TRUE(holds({.cases = 20, .must_reach = {"a fault ends a round"}}, [&](Trial& trial) {
    RunOptions run = barrier_run(Stays::Differ);
    for (const Fault fault :
         {Fault::Crash, Fault::Restart, Fault::Errors, Fault::Eintr, Fault::Space, Fault::Timeouts}) {
      if (up_to(1) == 1) run.faults.push_back(fault);
    }
    run.max_faults = between(1U, 3U);
    trial.run(scenario, World::Simulated, run);
  }));
}

TEST(Properties, FailIfAStateIsNeverReached) {
  const Scenario scenario("node");
  const auto all_stay = [&](Trial& trial) {
    trial.run(scenario, World::Simulated, barrier_run(Stays::Alike));
  };
  const AssertionResult result = holds({.cases = 2, .must_reach = {"a rank that left is blamed"}}, all_stay);
  EXPECT_FALSE(result);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "no case reached the state: a rank that left is blamed",
                      result.message());
}

}  // namespace
}  // namespace shmcheck::properties
