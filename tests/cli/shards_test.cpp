// Shards add up to the whole check, and to nothing less under the name `verified`.
#include <gtest/gtest.h>

#include "shmcheck/tests/cli/expectations.hpp"
#include "shmcheck/traces/report_file.hpp"

namespace shmcheck::tests {
namespace {

using model::Verdict;

class Shards : public testing::Test {
 protected:
  using Words = std::vector<std::string>;

  model::Summary report(const std::string& name) const {
    return traces::parse_report(read_file(folder / name), name);
  }

  /// Leaves the report in a file named after `name`, or else after the index.
  Outcome check_shard(int index, int count, Words job, const std::string& name = "") const {
    job.insert(job.begin(), {"check", "--shard", std::to_string(index) + "/" + std::to_string(count),
                             "--report", name.empty() ? std::to_string(index) : name});
    return run_shmcheck(job, {folder.path()});
  }

  Outcome merge(Words reports) const {
    reports.insert(reports.begin(), {"merge", "--report", "all"});
    return run_shmcheck(reports, {folder.path()});
  }

  model::Summary check_all(int count, const Words& job) const {
    Words reports;
    for (int index = 1; index <= count; ++index) {
      check_shard(index, count, job);
      reports.push_back(std::to_string(index));
      EXPECT_NE(report(reports.back()).verdict, Verdict::Verified);
    }
    const Outcome merged = merge(reports);
    EXPECT_TRUE(merged.err.empty()) << merged;
    return report("all");
  }

  /// A copy of a report with one text replaced.
  std::string edited(const std::string& name, const std::string& old_text,
                     const std::string& new_text) const {
    std::string text = read_file(folder / name);
    return folder.write("edited", text.replace(text.find(old_text), old_text.size(), new_text));
  }

  TempFolder folder;
  const std::string counter = build_for_simulator("cases/counter.c", folder);
};

TEST_F(Shards, UnderHydraAddUpToTheExactCount) {
  const Outcome launched =
      run({"mpiexec.hydra", "-n", "3", SHMCHECK_COMMAND, "check", "-n", "4", "--strategy", "exhaustive",
           "--shard", "auto", "--report", "part.json", counter},
          {folder.path()});
  ASSERT_EQ(launched.exit_code, 0) << launched;
  EXPECT_TRUE(
      contains(merge({"part.2.json", "part.0.json", "part.1.json"}).out, "verified: 2520 executions"));
  EXPECT_FALSE(contains(read_file(folder / "all"), "only shard"));
}

TEST_F(Shards, OfALopsidedSearchAreBalancedOnAnyNumberOfCores) {
  const Words job{"--strategy", "exhaustive", "--jobs", "2", build_for_simulator("ci/lopsided.c", folder)};
  const model::Summary all = check_all(3, job);
  EXPECT_EQ(all.verdict, Verdict::Verified);
  EXPECT_EQ(all.executions, 40 + 16 * 16 * 16 * 16);
  for (const char* name : {"1", "2", "3"}) EXPECT_LT(report(name).executions, all.executions * 2 / 5);
}

TEST_F(Shards, OfASampleShareItsBudget) {
  const model::Summary all =
      check_all(3, {"-n", "3", "--strategy", "random", "--executions", "100", counter});
  EXPECT_EQ(all.verdict, Verdict::NoBugFound);
  EXPECT_EQ(all.executions, 100);
  EXPECT_EQ(all.unfinished, "");
}

TEST_F(Shards, AgreeOnTheBoundOfLoops) {
  const model::Summary ring =
      check_all(3, {"-n", "2", build_for_simulator("cases/ring.c", folder, {"-DITEMS=8"})});
  EXPECT_EQ(ring.verdict, Verdict::Verified);
  EXPECT_EQ(ring.executions, 2187);
  const std::string polls = build_for_simulator("waiting/counted_polls.c", folder);
  const model::Summary cut = check_all(2, {"--loop-turns", "8", polls});
  EXPECT_EQ(cut.verdict, Verdict::Bounded);
  EXPECT_EQ(cut.cuts, std::vector<std::string>{"a loop was cut after 8 turns"});
}

TEST_F(Shards, PoolTheirMarksFindingsAndSuppressions) {
  const std::string program = build_for_simulator("ci/findings.c", folder);
  EXPECT_EQ(check_all(3, {program, "marks"}).verdict, Verdict::Verified);
  EXPECT_EQ(check_all(2, {program, "choices"}).unfinished, "no execution reached 'the child was first'");
  const model::Summary found = check_all(2, {"--keep-going", program, "two-races"});
  EXPECT_EQ(found.verdict, Verdict::Bug);
  EXPECT_EQ(found.findings.size(), 2);
  EXPECT_NE(report("1").findings.at(0).trace, report("2").findings.at(0).trace);
  const std::string rules = folder.write("rules", "data-race file *");
  const model::Summary quiet =
      check_all(2, {"--allow-unreached", "*", "--suppressions", rules, program, "two-races"});
  EXPECT_EQ(quiet.verdict, Verdict::Bounded);
  EXPECT_EQ(quiet.unfinished, "");
}

TEST_F(Shards, MissingOrUnfinishedOnesAreNotVerified) {
  const Words job{"-n", "3", "--strategy", "exhaustive", counter};
  ASSERT_EQ(check_all(2, job).verdict, Verdict::Verified);
  const auto expect_unfinished = [&](const Words& reports, const std::string& cause) {
    EXPECT_EQ(merge(reports).exit_code, 3);
    EXPECT_EQ(report("all").verdict, Verdict::NoBugFound);
    EXPECT_TRUE(contains(report("all").unfinished, cause));
  };
  expect_unfinished({"1"}, "shard 0 of 2 is missing");
  expect_unfinished({"1", edited("2", "\"partition\": \"", "\"partition\": \"0")}, "in the same way");
  check_shard(2, 2, {"-n", "3", "--strategy", "exhaustive", "--executions", "5", counter});
  expect_unfinished({"1", "2"}, "budget");
}

TEST_F(Shards, RepeatedMismatchedOrDamagedOnesAreRefused) {
  check_all(2, {"-n", "2", counter});
  EXPECT_TRUE(refused(merge({"1", "2", "1"}), "both shard 1"));
  EXPECT_TRUE(refused(merge({"1", "all"}), "overwrite"));
  const std::vector<std::pair<Words, std::string>> others{
      {{"-n", "3", counter}, "commands"},
      {{"-n", "2", build_for_simulator("cases/counter.c", folder, {"-O2"})}, "commands"},
      {{"-n", "2", "--memory-model", "sc", counter}, "memory_model is rc11 in one and sc"},
      {{"-n", "2", "--strategy", "exhaustive", counter}, "strategy"}};
  for (const auto& [job, cause] : others) {
    check_shard(2, 2, job, "other");
    EXPECT_TRUE(refused(merge({"1", "other"}), cause));
  }
  EXPECT_TRUE(refused(merge({"1", edited("2", "\"count\": 2", "\"count\": 3")}), "number of shards"));
  EXPECT_TRUE(refused(merge({"1", edited("2", "\"version\": \"", "\"version\": \"9")}), "version"));
  EXPECT_TRUE(refused(merge({"1", edited("2", "\"executions\": ", "\"executions\": -")}), "damaged"));
  EXPECT_TRUE(refused(merge({"1", edited("2", "no-bug-found", "bug")}), "damaged"));
  EXPECT_TRUE(refused(merge({"1", folder.write("cut", read_file(folder / "2").substr(0, 99))}), "damaged"));
  EXPECT_TRUE(
      refused(merge({SHMCHECK_SOURCE_DIR "/tests/traces/golden/report.json"}), "not the report of a shard"));
}

TEST_F(Shards, AutoReadsEachLaunchersVariables) {
  const std::vector<Words> launchers{
      {"OMPI_COMM_WORLD_RANK=2", "OMPI_COMM_WORLD_SIZE=5", "SLURM_PROCID=0", "SLURM_NTASKS=7"},
      {"SLURM_PROCID=2", "SLURM_NTASKS=5"},
      {"SLURM_JOB_ID=9", "SLURM_PROCID=2", "SLURM_NTASKS=8", "SLURM_STEP_NUM_TASKS=5"},
      {"SLURM_JOB_ID=9", "SLURM_PROCID=0", "SLURM_NTASKS=4", "SLURM_ARRAY_TASK_ID=3",
       "SLURM_ARRAY_TASK_MIN=1", "SLURM_ARRAY_TASK_COUNT=5"}};
  for (const Words& variables : launchers) {
    const Outcome outcome = run_shmcheck({"check", "--shard", "auto", "--report", "r2.json", counter},
                                         {folder.path(), variables});
    EXPECT_TRUE(contains(outcome.out, "shard 2 of 5"));
    EXPECT_TRUE(contains(outcome.out, "report:  r2.json"));
  }
  const Words batch_script{"SLURM_JOB_ID=9", "SLURM_PROCID=0", "SLURM_NTASKS=4"};
  EXPECT_TRUE(contains(run_shmcheck({"check", "--shard", "auto", counter}, {folder.path(), batch_script}).out,
                       "shard 0 of 1"));
  EXPECT_TRUE(
      refused(run({"env", "-i", SHMCHECK_COMMAND, "check", "--shard", "auto", counter}), "rank variables"));
  for (const char* shard : {"4/3", "0/0", "1", "-1/2", "1/2/3"})
    EXPECT_TRUE(refused(run_shmcheck({"check", std::string("--shard=") + shard, counter}), "I/N"));
}

TEST(ShardReport, ReadsAndWritesTheGoldenFile) {
  const std::string golden = read_file(SHMCHECK_SOURCE_DIR "/tests/cli/golden/shard.json");
  const TempFolder folder;
  traces::write_report(traces::parse_report(golden, "shard.json"), folder / "copy");
  EXPECT_EQ(read_file(folder / "copy"), golden);
  const std::string first = read_file(SHMCHECK_SOURCE_DIR "/tests/cli/golden/shard-1.json");
  traces::write_report(traces::parse_report(first, "shard-1.json"), folder / "copy");
  EXPECT_EQ(read_file(folder / "copy"), golden);
}

}  // namespace
}  // namespace shmcheck::tests
