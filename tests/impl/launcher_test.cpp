// The launcher and the PMI client: who a rank is, exit statuses, signals and what is left afterwards.
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <array>
#include <csignal>

#include "shmcheck/impl/pmi/process_mapping.hpp"
#include "support.hpp"

namespace shmcheck::testing {
namespace {

LaunchCommand shell(const std::string& script, std::uint32_t ranks = 1) {
  return {"sh", {"-c", script}, ranks};
}

TEST(Launcher, GivesRanksTheirIdentityArgumentsAndEnvironment) {
  const auto [status, output] =
      run_job({.commands = {{"sh", {"-c", "echo \"$PMI_RANK/$PMI_SIZE $GREETING $0\"", "a é; $x"}, 2}},
               .environment = {"GREETING=old", "GREETING=hello", "PMI_RANK=9"}});
  EXPECT_EQ(status, 0);
  EXPECT_EQ(count(output, "0/2 hello a é; $x\n"), 1) << output;
  EXPECT_EQ(count(output, "1/2 hello a é; $x\n"), 1) << output;
}

TEST(Launcher, PeersOutliveAFailedRankWhoseStatusIsReturned) {
  const auto [status, output] = run_job({.commands = {shell("exit 7"), shell("sleep 0.1; echo alive")}});
  EXPECT_EQ(status, 7);
  EXPECT_EQ(output, "alive\n");
}

TEST(Launcher, ADeathBySignalComesBeforeExitCodes) {
  const auto [status, output] = run_job({.commands = {shell("exit 1"), shell("kill -KILL $$")}});
  EXPECT_EQ(status, 128 + SIGKILL);
  EXPECT_EQ(output, "shmcheck: rank 1 died of signal 9 (Killed)\n");
}

TEST(Launcher, NamesAProgramThatCannotRun) {
  const auto why = [](const std::string& program) {
    return failure(launch({.commands = {{"sleep", {"60"}}, {program}}}));
  };
  const Scratch scratch;
  const std::string file = scratch.path() + "/text";
  EXPECT_EQ(why(file), "run(" + file + "): No such file or directory");
  EXPECT_EQ(why(scratch.path()), "run(" + scratch.path() + "): Is a directory");
  EXPECT_EQ(count(why("no such program"), "run(no such program): it is not in PATH"), 1);
  close(creat(file.c_str(), 0600));
  EXPECT_EQ(why(file), "run(" + file + "): Permission denied");
  chmod(file.c_str(), 0700);
  EXPECT_EQ(why(file), "execve(" + file + "): Exec format error");
  unlink(file.c_str());
}

TEST(Launcher, RefusesBadOptions) {
  const auto why = [](const LaunchOptions& options) {
    return std::string(launch(options).error().detail.view());
  };
  EXPECT_EQ(why({}), "there is no program to run");
  EXPECT_EQ(why({.commands = {{"true", {}, 0}}}), "a program needs at least 1 rank");
  EXPECT_EQ(why({.commands = {{"true", {}, 255}, {"true"}}}), "256 ranks are more than the limit of 255");
  EXPECT_EQ(why({.commands = {{"true"}}, .kill = PlannedKill{.rank = 1}}), "there is no rank 1 to kill");
  EXPECT_EQ(why({.commands = {{"true"}}, .environment = {"NAME"}}), "not NAME=value: NAME");
}

/// A launcher in a process of its own, whose two ranks leave segments and grandchildren about.
class Littering : public ::testing::Test {
 protected:
  /// Returns once the litter exists.
  pid_t start(const LaunchCommand& command) {
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
    const pid_t launcher = in_child([&] {
      setpgid(0, 0);
      std::signal(SIGINT, SIG_DFL);
      dup2(ends[1], STDOUT_FILENO);
      setenv("TMPDIR", scratch_.path().c_str(), 1);
      return *launch({.commands = {command}, .grace = std::chrono::milliseconds(500)});
    });
    close(ends[1]);
    output_ = ends[0];
    for (char letter = 0; read(output_, &letter, 1) == 1 && letter != '\n';) job_name_ += letter;
    EXPECT_TRUE(job_name_.starts_with("job"));
    return launcher;
  }
  pid_t start_and_stay() { return start({scenarios, {"litter", "stay"}, 2}); }

  [[nodiscard]] int segments() const {
    return entries_containing("/dev/shm", job_name_) + entries_containing(scratch_.path(), job_name_);
  }

  /// Every process of the job holds the pipe, so it hangs up when the last one has gone.
  void expect_nothing_left(int patience_ms = 0) const {
    pollfd hang_up{.fd = output_};
    EXPECT_EQ(poll(&hang_up, 1, patience_ms), 1) << "a process is left";
    EXPECT_EQ(segments(), 0);
  }

  void TearDown() override { close(output_); }

 private:
  Scratch scratch_;
  std::string job_name_;
  int output_ = -1;
};

TEST_F(Littering, NothingOutlivesANormalEnd) {
  EXPECT_EQ(finish(start({scenarios, {"litter"}, 2})), 0);
  expect_nothing_left();
}

TEST_F(Littering, NothingOutlivesAnInterruption) {
  const pid_t launcher = start_and_stay();
  EXPECT_EQ(segments(), 2);
  kill(launcher, SIGINT);
  EXPECT_EQ(finish(launcher), 128 + SIGINT);
  expect_nothing_left();
}

TEST_F(Littering, RanksThatIgnoreTheSignalAreKilled) {
  const pid_t launcher = start({"env", {"--ignore-signal=TERM", scenarios, "litter", "stay"}, 2});
  kill(launcher, SIGTERM);
  expect_nothing_left(30'000);
  EXPECT_EQ(finish(launcher), 128 + SIGTERM);
}

TEST_F(Littering, NothingOutlivesAKilledLauncher) {
  const pid_t launcher = start_and_stay();
  kill(launcher, SIGKILL);
  finish(launcher);
  expect_nothing_left(30'000);
}

TEST_F(Littering, NothingOutlivesAKilledProcessGroup) {
  const pid_t launcher = start_and_stay();
  kill(-launcher, SIGKILL);
  finish(launcher);
  expect_nothing_left(30'000);
}

TEST(Launcher, ForwardsTheSignalItself) {
  // The rank signals the caller of `launch`, which is this process.
  const auto [status, output] =
      run_job({.commands = {shell("trap 'echo caught; exit' TERM; kill -TERM " + std::to_string(getpid()) +
                                  "; sleep 60 & wait")}});
  EXPECT_EQ(status, 128 + SIGTERM);
  EXPECT_EQ(output, "caught\n");
}

TEST(Launcher, ReportsAKilledSupervisor) {
  EXPECT_EQ(count(run_job({.commands = {shell("kill -KILL $PPID; exec sleep 60")}}).output,
                  "its supervisor was killed"),
            1);
}

TEST(Pmi, ServesAJobOfTwoCommands) {
  const auto [status, output] = run_job({.commands = {{scenarios, {"store"}, 1}, {scenarios, {"store"}, 2}}});
  EXPECT_EQ(status, 0) << output;
  EXPECT_EQ(count(output, "rank 0 of 3, app 0, universe 3, clique 3\n"), 1) << output;
  EXPECT_EQ(count(output, " of 3, app 1, universe 3, clique 3\n"), 2) << output;
}

TEST(Pmi, TheClientWorksUnderHydra) {
  // Hydra 4.2 aborts on a reply of 1 KiB, though it offers values of that length.
  const auto [status, output] = run_outside(
      {"mpiexec.hydra", "-n", "1", scenarios, "store", "900", ":", "-n", "2", scenarios, "store", "900"});
  EXPECT_EQ(status, 0) << output;
  EXPECT_EQ(count(output, "rank 0 of 3, app 0, universe 3, clique 3\n"), 1) << output;
  EXPECT_EQ(count(output, " of 3, app 1, universe 3, clique 3\n"), 2) << output;
}

TEST(Pmi, TheClientWorksUnderOpenMpi) {
  const auto [status, output] = run_outside(
      {"mpirun.openmpi", "--oversubscribe", "--allow-run-as-root", "-n", "3", scenarios, "store"});
  EXPECT_EQ(status, 0) << output;
  for (const std::string rank : {"0", "1", "2"})
    EXPECT_EQ(count(output, "rank " + rank + " of 3, app 0, "), 1) << output;
  EXPECT_EQ(count(output, ", clique 3\n"), 3) << output;
}

TEST(Pmi, WithoutALauncherTheJobIsOfOne) {
  EXPECT_EQ(run_outside({scenarios, "store"}).output, "rank 0 of 1, app 0, universe 1, clique 1\n");
}

TEST(Pmi, ABrokenEnvironmentIsNoJobOfOne) {
  EXPECT_EQ(count(run_outside({"PMI_SIZE=2", scenarios, "store"}).output, "PMI_Init(job)"), 1);
  EXPECT_EQ(count(run_outside({"PMI_FD=999", "PMI_RANK=0", "PMI_SIZE=1", scenarios, "store"}).output,
                  "PMI_Init(job)"),
            1);
}

TEST(Pmi, ARankThatCannotReachItsPmixLauncherIsNoJobOfOne) {
  for (const char* size : {"OMPI_COMM_WORLD_SIZE=4", "SLURM_STEP_NUM_TASKS=4", "PMIX_NAMESPACE=job"}) {
    const auto [status, output] = run_outside({"PMIX_RANK=0", size, scenarios, "store"});
    EXPECT_NE(status, 0);
    EXPECT_EQ(count(output, "the launcher speaks PMIx"), 1) << output;
  }
  EXPECT_EQ(
      count(run_outside({"PMIX_RANK=0", "OMPI_COMM_WORLD_SIZE=1", scenarios, "store"}).output, "rank 0 of 1"),
      1);
}

TEST(Pmi, TheBarrierFailsIfARankLeavesWithoutEntering) {
  // In the second case a grandchild keeps the rank's socket open.
  for (const std::string script : {"exit 0", "sleep 600 & exit 0"}) {
    const auto [status, output] = run_job({.commands = {{scenarios, {"store"}, 2}, shell(script)}});
    EXPECT_EQ(status, 1);
    EXPECT_EQ(count(output, "PMI_Barrier(job): a rank or the launcher died or exited too early"), 2)
        << output;
  }
}

TEST(Pmi, AbortEndsTheJob) {
  const auto [status, output] = run_scenario(3, {"abort", "5"});
  EXPECT_EQ(status, 5);
  EXPECT_EQ(output, "giving up\nshmcheck: rank 1 aborted the job with code 5\n");
}

TEST(Pmi, ProcessMappingsRepeatUntilTheRanksRunOut) {
  const auto hosts = [](std::string_view mapping) {
    std::string text;
    for (int rank = 0; rank < 12; ++rank) {
      const auto host = pmi::host_of_rank(mapping, rank);
      text += host ? std::to_string(*host) : "?";
    }
    return text;
  };
  EXPECT_EQ(hosts("(vector,(0,1,1))"), "000000000000");
  EXPECT_EQ(hosts("(vector,(0,3,1))"), "012012012012");
  EXPECT_EQ(hosts("(vector,(0,2,2),(2,1,3))"), "001122200112");
  for (const char* bad :
       {"", "(vector)", "(vector,(0,0,1))", "(vector,(0,1))", "(vector,(0,1,1)", "(list,(0,1,1))"}) {
    EXPECT_EQ(hosts(bad), "????????????") << bad;
  }
}

}  // namespace
}  // namespace shmcheck::testing
