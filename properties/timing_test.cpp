// Properties of narrow windows in time, which only the simulator can aim at.
#include "shmcheck/impl/barrier/barrier.hpp"
#include "shmcheck/properties/workloads.hpp"

namespace shmcheck::properties {
namespace {

/// No such rank.
constexpr std::uint64_t no_victim = 2;
constexpr auto sleeps = static_cast<std::uint64_t>(WaitMode::Sleep);

/// While all ranks live, no sleep has to run out.
testing::AssertionResult loses_no_wake(const char* name,
                                       const std::function<std::vector<std::string>()>& workload) {
  const Scenario scenario(name);
  return holds({.cases = 10}, [&](Trial& trial) {
    trial.run(scenario, World::Simulated,
              {.ranks = 2,
               .arguments = workload(),
               .environment = {"SHMCHECK_PROMPT=1"},
               .seed = any_seed(),
               .executions = 30});
  });
}

TEST(NoWakeIsLost, InTheBarrier) {
  EXPECT_TRUE(loses_no_wake("node", []() -> std::vector<std::string> {
    const std::string rounds = std::to_string(between(1, 3));
    return {"barrier", std::to_string(sleeps), rounds, rounds};
  }));
}

TEST(NoWakeIsLost, InTheQueue) {
  EXPECT_TRUE(loses_no_wake("queue", [] {
    std::vector<std::string> words{"deliver", number_list({between(1U, 2U), no_victim, sleeps, 0})};
    words.insert(words.end(), between(2, 5), "1,0,1");
    return words;
  }));
}

TEST(NoWakeIsLost, InConnections) {
  EXPECT_TRUE(loses_no_wake("connections", []() -> std::vector<std::string> {
    return {number_list({between(4U, 16U), up_to(1), no_victim, sleeps, 0}), number_list({1, 0, up_to(20)})};
  }));
}

/// Explores every execution of a workload of scenarios/early.cpp.
testing::AssertionResult always_holds(const char* workload, std::set<std::string> states) {
  constexpr std::uint32_t more_than_a_barrier_spins = 2100;
  const Scenario scenario("early");
  return holds({.cases = 1, .must_reach = std::move(states)}, [&](Trial& trial) {
    trial.run(scenario, World::Simulated,
              {.ranks = 2,
               .arguments = {workload},
               .search = Search::Exhaustive,
               .executions = 100'000,
               .loop_turns = more_than_a_barrier_spins});
  });
}

TEST(AnEarlyRank, OpensAWholeSegmentOrNone) {
  EXPECT_TRUE(always_holds("open", {"a whole segment is opened", "half a segment is refused"}));
}

TEST(AnEarlyRank, SpoilsNoRoundThatHasEnded) { EXPECT_TRUE(always_holds("deadline", {"a deadline passes"})); }

TEST(AnEarlyRank, IsNotGoneBeforeItsLastMessage) {
  EXPECT_TRUE(always_holds("last", {"the message is there", "the message is not yet there"}));
}

TEST(AnEarlyRank, LeavesNoRingBehind) { EXPECT_TRUE(always_holds("finish", {"a ring is offered"})); }

}  // namespace
}  // namespace shmcheck::properties
