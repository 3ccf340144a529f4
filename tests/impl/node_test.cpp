// Bootstrap and barrier on real processes, with ranks that fail, die or come late.
#include "shmcheck/impl/bootstrap/node.hpp"

#include <sys/mman.h>
#include <sys/time.h>

#include <array>
#include <csignal>

#include "shmcheck/impl/base/parse.hpp"
#include "support.hpp"

namespace shmcheck::testing {
namespace {

TEST(Node, RunsUnderOurLauncher) {
  for (const std::uint32_t ranks : {1, 2, 16}) {
    const auto [status, output] = run_job({.commands = {{barrier_rounds, {"200"}, ranks}}});
    EXPECT_EQ(status, 0) << ranks << " ranks: " << output;
  }
}

TEST(Node, RunsUnderHydra) {
  for (const char* ranks : {"2", "16"}) {
    const auto [status, output] = run_outside({"mpiexec.hydra", "-n", ranks, barrier_rounds, "200"});
    EXPECT_EQ(status, 0) << ranks << " ranks: " << output;
  }
  EXPECT_EQ(count(run_outside({"mpiexec.hydra", "-n", "3", scenarios, "sleep"}).output, "sees 0 1 2\n"), 3);
}

TEST(Node, RunsUnderOpenMpi) {
  const auto run_four = [](const std::string& program, const char* argument) {
    return run_outside(
        {"mpirun.openmpi", "--oversubscribe", "--allow-run-as-root", "-n", "4", program, argument});
  };
  const auto [status, output] = run_four(barrier_rounds, "200");
  EXPECT_EQ(status, 0) << output;
  EXPECT_EQ(count(run_four(scenarios, "sleep").output, "sees 0 1 2 3\n"), 4);
}

TEST(Node, SharesBlocksInEveryMode) {
  EXPECT_EQ(count(run_scenario(3, {"spin"}).output, "sees 0 1 2\n"), 3);
  EXPECT_EQ(count(run_scenario(2, {"sleep"}).output, "sees 0 1\n"), 2);
  EXPECT_EQ(count(run_scenario(2, {"twice"}).output, "sees 0 1\n"), 4);
}

TEST(Node, TheRootUnlinksItsFile) {
  // The launcher's own TMPDIR is another, so it does not tidy this one.
  const Scratch scratch;
  const auto run_in = [](const std::string& directory) {
    return run_job({.commands = {{scenarios, {"file"}, 2}}, .environment = {"TMPDIR=" + directory}}).output;
  };
  EXPECT_EQ(count(run_in(scratch.path()), "sees 0 1\n"), 2);
  EXPECT_EQ(count(run_in(scratch.path() + "/absent"), "No such file or directory"), 2);
}

TEST(Node, EachHostHasItsOwn) {
  const auto [status, output] = run_scenario(5, {"hosts", "(vector,(0,3,1))"});
  EXPECT_EQ(status, 0) << output;
  EXPECT_EQ(count(output, "sees 0 3\n"), 2);
  EXPECT_EQ(count(output, "sees 1 4\n"), 2);
  EXPECT_EQ(count(output, "2 sees 2\n"), 1);
}

TEST(Node, WithoutSharedMemoryOnlyTheBarrierIsLegal) {
  EXPECT_EQ(count(run_scenario(2, {"off"}).output, "shared memory is switched off"), 2);
}

TEST(Node, BlocksHaveBounds) {
  const auto& session = lone_session();
  auto node = Node::start(*session, {.block_bytes = 8});
  std::array<std::byte, 4> bytes{};
  EXPECT_TRUE(node->put(bytes, 4));
  EXPECT_EQ(failure(node->put(bytes, 5)), "put(block 0): the bytes reach past its end: Invalid argument");
  EXPECT_FALSE(node->get(0, bytes, SIZE_MAX));
  EXPECT_EQ(failure(node->query(1)), "query(block 1): this host has no such local rank: Invalid argument");
  EXPECT_EQ(Node::start(*session, {.block_bytes = SIZE_MAX}).error().code, EFBIG);
  EXPECT_EQ(Node::start(*session, {.block_bytes = 1ULL << 60}).error().code, ENOMEM);
}

TEST(Node, EveryRankLearnsWhyOneCouldNotStart) {
  for (const std::string victim : {"0", "2"}) {
    const std::string output = run_scenario(3, {"no-files", victim}).output;
    EXPECT_EQ(count(output, "Too many open files"), 3) << output;
    EXPECT_EQ(count(output, "shm_open(rank " + victim + "): it could not start"), 2) << output;
  }
}

TEST(Node, RanksMustAgreeOnTheBlockSize) {
  const auto [status, output] =
      run_job({.commands = {{scenarios, {"block", "64"}}, {scenarios, {"block", "128"}}}});
  EXPECT_EQ(status, 1);
  EXPECT_EQ(count(output, "the ranks disagree on the block size"), 1) << output;
}

TEST(Barrier, EverySurvivorNamesTheDeadRank) {
  for (const auto& [ranks, victim] : {std::pair(2, "0"), {2, "1"}, {16, "0"}, {16, "9"}}) {
    const auto [status, output] = run_scenario(ranks, {"die", victim});
    EXPECT_EQ(status, 128 + SIGKILL);
    EXPECT_EQ(count(output, std::string("barrier(rank ") + victim + "): it died"), ranks - 1) << output;
    EXPECT_EQ(count(output, "noticed within a second"), ranks - 1) << output;
    const std::string job_name = output.substr(0, output.find('\n'));
    EXPECT_TRUE(job_name.starts_with("job")) << output;
    EXPECT_EQ(entries_containing("/dev/shm", job_name), 0);
  }
}

TEST(Barrier, EveryRankNamesTheLateRank) {
  for (const auto& [ranks, late] : {std::pair(2, "0"), {2, "1"}, {4, "0"}, {4, "2"}}) {
    const std::string output = run_scenario(ranks, {"late", late}).output;
    EXPECT_EQ(count(output, std::string("barrier(rank ") + late + ")"), ranks) << output;
    EXPECT_GE(count(output, "it had not arrived by the deadline"), 1) << output;
  }
}

// `./dev kill-runs COUNT` makes more runs.
TEST(Barrier, ARankKilledAtAnyMomentIsReportedByAllOthers) {
  using namespace std::chrono;
  const char* asked = std::getenv("SHMCHECK_KILL_RUNS");
  const auto runs = parse_number<std::uint32_t>(asked != nullptr ? asked : "24");
  ASSERT_TRUE(runs) << "SHMCHECK_KILL_RUNS must be a number";
  std::uint32_t during_bootstrap = 0;
  steady_clock::duration longest{};
  for (std::uint32_t seed = 0; seed < *runs; ++seed) {
    const std::uint32_t ranks = 2 + seed % 3;
    const std::uint32_t victim = seed / 3 % ranks;
    const auto start = steady_clock::now();
    const auto [status, output] = run_job(
        {.commands = {{scenarios, {"endless"}, ranks}},
         .kill = PlannedKill{.rank = victim, .seed = seed, .window = microseconds(500 << seed % 10)}});
    longest = std::max(longest, steady_clock::now() - start);
    EXPECT_EQ(status, 128 + SIGKILL) << output;
    const int unnamed = count(output, "PMI_Barrier(job)");
    const int named = count(output, "(rank " + std::to_string(victim) + ")");
    EXPECT_EQ(named + unnamed, static_cast<int>(ranks) - 1) << "seed " << seed << ": " << output;
    EXPECT_EQ(count(output, "the segment is left"), 0) << "seed " << seed << ": " << output;
    during_bootstrap += unnamed > 0 ? 1 : 0;
  }
  std::printf("%u runs, %u with the kill during bootstrap; the longest whole job took %.0f ms\n", *runs,
              during_bootstrap, duration<double, std::milli>(longest).count());
}

/// A barrier between this process, which is rank 10, and a child, which is rank 11.
class BarrierPair : public ::testing::Test {
 protected:
  Barrier barrier(std::size_t self, pid_t peer, WaitMode mode) {
    const std::array<Member, 2> members = {{{10, peer}, {11, peer}}};
    return {static_cast<std::byte*>(memory_), std::move(*PeerWatch::open(members, self)), mode};
  }
  void TearDown() override { munmap(memory_, Barrier::bytes_needed(2)); }

 private:
  void* memory_ =
      mmap(nullptr, Barrier::bytes_needed(2), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
};

TEST_F(BarrierPair, AZombieIsDeadAndTheErrorIsFinal) {
  const pid_t child = in_child([] { return 0; });
  Barrier ours = barrier(0, child, WaitMode::Sleep);
  EXPECT_EQ(ours.wait().error().rank, 11);
  EXPECT_EQ(ours.wait().error().code, ESRCH);
  finish(child);
}

TEST_F(BarrierPair, AReapedPeerIsNamed) {
  const pid_t child = in_child([] { return 0; });
  finish(child);
  const std::array<Member, 2> members = {{{10, getpid()}, {11, child}}};
  EXPECT_EQ(failure(PeerWatch::open(members, 0)),
            "pidfd_open(rank 11): it died or exited too early: No such process");
}

TEST_F(BarrierPair, APeerThatExitsWithoutWakingUsStillEndsItsRound) {
  // A spinning peer never calls the futex, like one that dies just before it would.
  const pid_t child = in_child([&] {
    usleep(20'000);
    return barrier(0, getppid(), WaitMode::Spin).wait() ? 0 : 1;
  });
  Barrier ours = barrier(1, child, WaitMode::Sleep);
  EXPECT_TRUE(ours.wait());
  EXPECT_EQ(ours.wait().error().code, ESRCH);
  EXPECT_EQ(finish(child), 0);
}

TEST_F(BarrierPair, FrequentSignalsDoNotHideADeath) {
  const auto wait_under_signals = [&] {
    Barrier ours = barrier(0, in_child([] { return usleep(20'000); }), WaitMode::Sleep);
    struct sigaction action {};
    action.sa_handler = [](int /*signal*/) {};
    sigaction(SIGALRM, &action, nullptr);
    const itimerval every_millisecond{{0, 1000}, {0, 1000}};
    setitimer(ITIMER_REAL, &every_millisecond, nullptr);
    const int code = ours.wait().error().code;
    wait(nullptr);
    return code;
  };
  EXPECT_EQ(finish(in_child(wait_under_signals)), ESRCH);
}

}  // namespace
}  // namespace shmcheck::testing
