// The life cycle of segments against its state machine, in both worlds.
#include <array>

#include "shmcheck/properties/workloads.hpp"

namespace shmcheck::properties {
namespace {

std::string life_cycle_step() {
  constexpr std::array<std::uint64_t, 4> sizes{1, 100, 5000, 0};
  const std::uint64_t handle = up_to(2);
  const std::uint64_t name = up_to(3) / 3;
  switch (up_to(9)) {
    case 0:
    case 1: return "create," + number_list({handle, name, sizes.at(up_to(3))});
    case 2: return "open," + number_list({handle, name});
    case 3:
    case 4: return "attach," + number_list({handle, up_to(2)});
    case 5:
    case 6: return "fill," + number_list({handle, between(1U, 255U)});
    case 7:
    case 8: return "unlink," + number_list({handle});
    default: return "detach," + number_list({handle});
  }
}

RunOptions life_cycle_run(int most_steps) {
  RunOptions run{
      .ranks = between(1U, 3U), .arguments = {std::to_string(up_to(1))}, .seed = any_seed(), .executions = 1};
  for (int steps = between(1, most_steps); steps > 0; --steps) run.arguments.push_back(life_cycle_step());
  return run;
}

class SegmentProperty : public testing::TestWithParam<World> {};

TEST_P(SegmentProperty, LifeCycleMatchesItsModel) {
  const Scenario scenario("segment");
  EXPECT_TRUE(holds(
      {.cases = 40,
       .must_reach = {"a peer reads an unlinked segment", "a descriptor's name leads to another segment"}},
      [&](Trial& trial) { trial.run(scenario, GetParam(), life_cycle_run(60)); }));
}

INSTANTIATE_TEST_SUITE_P(In, SegmentProperty, testing::Values(World::Simulated, World::Real), world_name);

TEST(SegmentUnderFaults, AFailedCreateLeavesNothing) {
  const Scenario scenario("segment");
  EXPECT_TRUE(holds({.cases = 25, .must_reach = {"a fault stops a create"}}, [&](Trial& trial) {
    RunOptions run = with_any_faults(life_cycle_run(12));
    run.executions = 10;
    trial.run(scenario, World::Simulated, run);
  }));
}

}  // namespace
}  // namespace shmcheck::properties
