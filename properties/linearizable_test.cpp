// The runtime's queue and rings are linearizable, and generated plans find a queue that is not.
#include "shmcheck/plans.hpp"
#include "shmcheck/properties/workloads.hpp"
#include "shmcheck/tests/support/support.hpp"

namespace shmcheck::properties {
namespace {

const OperationKind push{"push", {Argument::Fresh}};
const OperationKind pop{"pop"};

/// With release and acquire, a push can find it full while a pop finds it empty, each on a stale position. So
/// both answers are exact together only under sequential consistency.
RunOptions planned_run(const std::string& object, const PlanOptions& options) {
  const std::uint64_t excused = up_to(2);
  RunOptions run{.ranks = static_cast<std::uint32_t>(options.threads.size()),
                 .arguments = {object, number_list({between(1U, 2U), excused})},
                 .seed = any_seed(),
                 .memory_model = excused == 0 ? MemoryModel::Sc : MemoryModel::Rc11};
  for (const std::string& plan : *plans(options)) run.arguments.push_back(plan);
  if (up_to(1) == 1) run.faults = {Fault::Crash};
  return run;
}

const std::set<std::string> every_outcome{"it is full", "it is empty", "a message arrives"};

TEST(Linearizable, TheQueueIs) {
  const Scenario scenario("linearizable");
  EXPECT_TRUE(holds({.cases = 12, .must_reach = every_outcome}, [&](Trial& trial) {
    RunOptions run = planned_run("queue", {.threads = {{pop, pop, push}, {push}, {push}}});
    run.executions = 60;
    trial.run(scenario, World::Simulated, run);
  }));
}

// It never holds two, though an old head and a new tail are two apart.
TEST(Linearizable, TheQueueIsFullOnlyIfItWas) {
  const Scenario scenario("linearizable");
  EXPECT_TRUE(holds({.cases = 1}, [&](Trial& trial) {
    trial.run(scenario, World::Simulated,
              {.ranks = 2, .arguments = {"queue", "2,0", "push:1,pop,push:2", "push:3"}, .executions = 500});
  }));
}

TEST(Linearizable, ARingIsInEveryExecution) {
  const Scenario scenario("linearizable");
  EXPECT_TRUE(holds({.cases = 12, .must_reach = every_outcome}, [&](Trial& trial) {
    RunOptions run = planned_run("ring", {.threads = {{pop}, {push}}, .most_operations = 4});
    run.search = Search::Exhaustive;
    run.executions = 100'000;
    trial.run(scenario, World::Simulated, run);
  }));
}

TEST(Linearizable, ARingCanSeemFullAndEmptyAtOnce) {
  const ScenarioResult result = execute(Scenario("linearizable"), World::Simulated,
                                        {.ranks = 2,
                                         .arguments = {"ring", "2,0", "pop,pop", "push:1,push:2,push:3"},
                                         .search = Search::Exhaustive,
                                         .executions = 1000,
                                         .flags = {"--no-picture"}},
                                        "FullAndEmpty");
  EXPECT_EQ(result.kind, BugKind::NotLinearizable) << result;
}

TEST(Linearizable, PlansShrinkToTheThreePushesThatLapAQueue) {
  const tests::TempFolder folder;
  const std::string program = tests::build_for_simulator("linearizable/slot_queue.c", folder, {"-DLAPPED"});
  std::vector<std::string> smallest;
  EXPECT_FALSE(holds({.cases = 20}, [&](Trial&) {
    const std::vector<std::string> words = *plans({.threads = {{push}, {push}}, .most_operations = 4});
    const CheckResult result = check(program, {.arguments = words,
                                               .search = Search::Pct,
                                               .executions = 2000,
                                               .jobs = 1,
                                               .trace = folder / "trace.json",
                                               .flags = {"--no-picture"}});
    if (!result.passed && result.findings.at(0).kind == BugKind::NotLinearizable) smallest = words;
    RC_ASSERT(result.passed);
  }));
  ASSERT_EQ(smallest.size(), 2);
  EXPECT_EQ(std::ranges::count(smallest[0] + smallest[1], ':'), 3) << smallest[0] << " " << smallest[1];
}

}  // namespace
}  // namespace shmcheck::properties
