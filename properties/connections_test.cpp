// Connections against the model of delivery, in both worlds.
#include "shmcheck/properties/workloads.hpp"

namespace shmcheck::properties {
namespace {

RunOptions conversation_run(World world, bool a_sender_dies) {
  RunOptions run{.ranks = between(2U, 4U), .seed = any_seed(), .executions = 4};
  const std::uint64_t ring_bytes = between(1, world == World::Real ? 2000 : 64);
  const std::uint64_t victim = a_sender_dies ? up_to(run.ranks - 1) : run.ranks;
  const std::uint64_t by_sender = a_sender_dies ? 1 : up_to(1);
  run.arguments = {number_list({ring_bytes, by_sender, victim}) + "," + any_waiting(world)};
  for (int messages = between(1, 10); messages > 0; --messages) {
    const std::uint64_t size = up_to(4) == 0 ? 0 : up_to(4 * ring_bytes);
    run.arguments.push_back(number_list({up_to(run.ranks - 1), up_to(run.ranks - 1), size}));
  }
  // The dead unlink nothing.
  if (a_sender_dies) run.leaks = model::LeakPolicy::Never;
  return run;
}

class ConnectionsProperty : public testing::TestWithParam<World> {
 protected:
  const Scenario scenario{"connections"};
};

TEST_P(ConnectionsProperty, DeliverEachSendersBuffersOnceAndInOrder) {
  EXPECT_TRUE(holds(
      {.cases = 24,
       .must_reach = {"large messages cross", "a full ring holds a sender back", "an empty buffer arrives"}},
      [&](Trial& trial) { trial.run(scenario, GetParam(), conversation_run(GetParam(), false)); }));
}

TEST_P(ConnectionsProperty, NameADeadSenderAfterItsWholeMessages) {
  EXPECT_TRUE(holds({.cases = 8, .must_reach = {"half a message is dropped"}}, [&](Trial& trial) {
    trial.run(scenario, GetParam(), conversation_run(GetParam(), true));
  }));
}

INSTANTIATE_TEST_SUITE_P(In, ConnectionsProperty, testing::Values(World::Simulated, World::Real), world_name);

TEST(ConnectionsUnderFaults, TearNoMessageLeakNothingAndLeaveNobodyWaiting) {
  const Scenario scenario("connections");
  EXPECT_TRUE(holds({.cases = 10, .must_reach = {"a crashed peer is named"}}, [&](Trial& trial) {
    RunOptions run = with_any_faults(conversation_run(World::Simulated, false));
    run.executions = 25;
    trial.run(scenario, World::Simulated, run);
  }));
}

}  // namespace
}  // namespace shmcheck::properties
