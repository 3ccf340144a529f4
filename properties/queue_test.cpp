// The bootstrap queue against its models, in both worlds.
#include "shmcheck/impl/queue/queue.hpp"

#include <unistd.h>

#include "shmcheck/properties/workloads.hpp"

namespace shmcheck::properties {
namespace {

/// The name of a persistent queue that is gone afterwards.
class KeptQueue {
 public:
  explicit KeptQueue(World world)
      : name_(world == World::Real ? "property-" + std::to_string(getpid()) : "kept") {}
  KeptQueue(const KeptQueue&) = delete;
  ~KeptQueue() { static_cast<void>(Queue::remove(name_)); }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string glob() const { return "/shmcheck-queue." + name_; }

 private:
  std::string name_;
};

RunOptions delivery_run(World world, bool a_writer_dies) {
  RunOptions run{.ranks = between(2U, 5U), .seed = any_seed(), .executions = 5};
  const std::uint32_t readers = between(1U, run.ranks / 2);
  const std::uint64_t victim = a_writer_dies ? between(readers, run.ranks - 1) : run.ranks;
  run.arguments = {"deliver", number_list({between(1U, 4U), victim}) + "," + any_waiting(world)};
  for (int messages = between(1, 12); messages > 0; --messages) {
    run.arguments.push_back(number_list({between(readers, run.ranks - 1), up_to(readers - 1), up_to(70)}));
  }
  return run;
}

RunOptions start_run(World world, const KeptQueue& kept) {
  RunOptions run{.ranks = between(1U, 4U), .seed = any_seed(), .executions = 3};
  if (world == World::Simulated) run.nodes = between(1U, run.ranks);
  run.cpus = 1;
  run.arguments = {"start", number_list({run.nodes, between(1U, 2U)})};
  if (up_to(1) == 1) {
    run.arguments.push_back(kept.name());
    run.keep = {kept.glob()};
  }
  return run;
}

/// Its second argument, which says what to play, is left empty.
RunOptions history_run(const KeptQueue& kept, std::uint64_t last_job) {
  RunOptions run{.ranks = between(1U, 3U),
                 .arguments = {"persist", "", kept.name()},
                 .seed = any_seed(),
                 .executions = 2,
                 .keep = {kept.glob()}};
  for (std::uint64_t job = 0; job <= last_job; ++job) {
    for (int steps = between(0, 12); steps > 0; --steps) {
      const std::uint64_t rank = up_to(run.ranks - 1);
      run.arguments.push_back(up_to(1) == 0 ? "pop," + number_list({rank})
                                            : "push," + number_list({rank, up_to(run.ranks - 1), up_to(70)}));
    }
    run.arguments.emplace_back("job");
  }
  return run;
}

class QueueProperty : public testing::TestWithParam<World> {
 protected:
  const Scenario scenario{"queue"};
};

TEST_P(QueueProperty, DeliversEachWritersMessagesOnceAndInOrder) {
  EXPECT_TRUE(
      holds({.cases = 20,
             .must_reach = {"an inbox is full", "an inbox wraps round", "writers overtake each other"}},
            [&](Trial& trial) { trial.run(scenario, GetParam(), delivery_run(GetParam(), false)); }));
}

TEST_P(QueueProperty, NamesADeadWriterAfterItsMessages) {
  EXPECT_TRUE(holds({.cases = 6, .must_reach = {"a dead writer is named"}},
                    [&](Trial& trial) { trial.run(scenario, GetParam(), delivery_run(GetParam(), true)); }));
}

TEST_P(QueueProperty, HasOneInitialiserPerHost) {
  Property property{.cases = 15, .must_reach = {"a queue is already there"}};
  if (GetParam() == World::Simulated) property.must_reach.insert("a rank is on another host");
  EXPECT_TRUE(holds(property, [&](Trial& trial) {
    const KeptQueue kept(GetParam());
    trial.run(scenario, GetParam(), start_run(GetParam(), kept));
  }));
}

TEST_P(QueueProperty, HasOneInitialiserAmongRivalJobs) {
  EXPECT_TRUE(holds({.cases = 8, .must_reach = {"a rival comes second"}}, [&](Trial& trial) {
    const KeptQueue kept(GetParam());
    RunOptions run{.ranks = between(2U, 4U),
                   .arguments = {"rivals", "0", kept.name()},
                   .seed = any_seed(),
                   .keep = {kept.glob()}};
    trial.run(scenario, GetParam(), with_any_faults(run));
  }));
}

// The simulator runs one job, so there the same processes start the queue again.
TEST_P(QueueProperty, ALaterJobFindsItIntact) {
  const Property property{.cases = 15, .must_reach = {"a later job reads a message", "an inbox is full"}};
  EXPECT_TRUE(holds(property, [&](Trial& trial) {
    const KeptQueue kept(GetParam());
    const std::uint64_t slots = between(1, 3);
    const std::uint64_t last_job = between(1, 2);
    RunOptions run = history_run(kept, last_job);
    for (std::uint64_t job = 0; job <= last_job; ++job) {
      const std::uint64_t last_played = GetParam() == World::Real ? job : last_job;
      run.arguments[1] = number_list({slots, job, last_played, up_to(1)});
      trial.run(scenario, GetParam(), run);
      job = last_played;
    }
  }));
}

INSTANTIATE_TEST_SUITE_P(In, QueueProperty, testing::Values(World::Simulated, World::Real), world_name);

TEST(QueueUnderFaults, TearsNoMessageAndLeavesNobodyWaiting) {
  const Scenario scenario("queue");
  EXPECT_TRUE(holds({.cases = 10, .must_reach = {"a crashed peer is named"}}, [&](Trial& trial) {
    RunOptions run = with_any_faults(delivery_run(World::Simulated, false));
    run.executions = 30;
    trial.run(scenario, World::Simulated, run);
  }));
}

TEST(QueueUnderFaults, StartsForAllOfAHostOrFailsCleanly) {
  const Scenario scenario("queue");
  EXPECT_TRUE(holds({.cases = 8, .must_reach = {"a fault stops a start"}}, [&](Trial& trial) {
    RunOptions run = with_any_faults(start_run(World::Simulated, KeptQueue(World::Simulated)));
    run.executions = 10;
    trial.run(scenario, World::Simulated, run);
  }));
}

}  // namespace
}  // namespace shmcheck::properties
