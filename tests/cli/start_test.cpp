// A built program that is run directly, as a build runs its probes, generators and tests.
#include <gtest/gtest.h>

#include "shmcheck/tests/cli/expectations.hpp"
#include "shmcheck/tests/support/support.hpp"

namespace shmcheck::tests {
namespace {

class Started : public testing::Test {
 protected:
  Outcome start(const std::string& scenario, const std::vector<std::string>& environment = {}) const {
    return run({program_, scenario}, {folder_.path(), environment});
  }

  TempFolder folder_;
  std::string program_ = build_for_simulator("system/started.c", folder_);
};

TEST_F(Started, ToolGetsItsArgumentsAndInputAndLeavesItsFiles) {
  const Outcome echoed =
      run({program_, "echo", ":", "--", "-n", ""}, {folder_.path(), {"STARTED_GREETING=h\u00e9"}});
  EXPECT_EQ(echoed.exit_code, 0) << echoed;
  EXPECT_EQ(echoed.out, ":|--|-n||");
  EXPECT_EQ(echoed.err, "h\u00e9");

  folder_.write("data", "old");
  folder_.write("stale", "");
  const Outcome generated = run({"sh", "-c", R"(echo text | "$0" generate)", program_}, {folder_.path()});
  EXPECT_EQ(generated.out, "TEXT\n") << generated;
  EXPECT_EQ(read_file(folder_ / "made/file"), "new");
  EXPECT_EQ(read_file(folder_ / "data"), "oldnew");
  EXPECT_FALSE(file_exists(folder_ / "stale"));
}

TEST_F(Started, FilesThatAreOnlyReadCountTowardsNoLimit) {
  for (int number = 0; number < 1100; ++number) folder_.write(std::to_string(number), "x");
  const Outcome outcome = start("reads_many");
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
}

TEST_F(Started, TestPrintsOneExecutionAndKeepsItsWritesInside) {
  folder_.write("data", "old");
  const Outcome passed = start("writes_among_threads");
  EXPECT_EQ(passed.exit_code, 0) << passed;
  EXPECT_EQ(passed.out, "oldnew\n");
  EXPECT_TRUE(passed.err.starts_with("verified")) << passed;
  EXPECT_EQ(read_file(folder_ / "data"), "old");

  EXPECT_EQ(start("ranks", {"SHMCHECK_OPTIONS=-n 3"}).exit_code, 0);
  EXPECT_EQ(start("ranks").exit_code, 1);
  for (const std::string options : {"--no-such-option", "another-program"})
    EXPECT_EQ(start("ranks", {"SHMCHECK_OPTIONS=" + options}).exit_code, 2) << options;
}

TEST_F(Started, FindingHasAllOutputAndItsTraceNoOtherVariables) {
  const Outcome failed =
      start("races", {"SHMCHECK_OPTIONS=--no-picture --trace 'a trace.json'", "UNNAMED_TOKEN=hidden"});
  EXPECT_EQ(failed.exit_code, 1) << failed;
  EXPECT_TRUE(failed.out.starts_with("data race") && contains(failed.out, "| line 0\n")) << failed;
  EXPECT_FALSE(contains(read_file(folder_ / "a trace.json"), "UNNAMED_TOKEN"));
  EXPECT_EQ(run_shmcheck({"replay", "a trace.json"}, {folder_.path()}).exit_code, 1);
}

TEST_F(Started, RacesOnOneVariableAreExplainedOnce) {
  const Outcome failed = start("races_twice", {"SHMCHECK_OPTIONS=--no-picture --keep-going"});
  EXPECT_EQ(failed.exit_code, 1) << failed;
  for (const std::string heading : {"data race on counter", "data race on other"}) {
    const std::size_t first = failed.out.find(heading);
    ASSERT_NE(first, std::string::npos) << failed;
    EXPECT_EQ(failed.out.find("\n" + heading, first), std::string::npos) << failed;
  }
  EXPECT_TRUE(contains(failed.out, " on the same variable:\n"));
}

TEST_F(Started, StatusIsPassedOnOnlyIfEveryExecutionHasIt) {
  const Outcome skipped = start("skips");
  EXPECT_EQ(skipped.exit_code, 77) << skipped;
  EXPECT_EQ(skipped.out + skipped.err, "no such device\n");
  const Outcome mixed = start("sometimes_skips", {"SHMCHECK_OPTIONS=--no-picture"});
  EXPECT_EQ(mixed.exit_code, 1) << mixed;
  EXPECT_TRUE(contains(mixed.out, "exits with status 77")) << mixed;
}

TEST_F(Started, VariableIsPassedIfItsPrefixIsThereInLowerCase) {
  EXPECT_EQ(run({program_, "by_prefix", "started_filter"}, {folder_.path(), {"STARTED_FILTER=x"}}).out,
            "started_x");
}

TEST_F(Started, LongLoopIsNamedAndIsAHangOnlyIfItHasEndedBefore) {
  for (const auto& [scenario, limit] : {std::pair<std::string, std::string>("stresses", "--silence-ms 20"),
                                        {"spins_alone", "--silence-ms 20"},
                                        {"stresses", "--max-events 20"}}) {
    const Outcome stressed =
        start(scenario, {"SHMCHECK_OPTIONS=--jobs 1 --time 10 --strategy exhaustive " + limit});
    EXPECT_EQ(stressed.exit_code, 3) << stressed;
    EXPECT_TRUE(contains(stressed.out, "cut short at") && contains(stressed.out, "started.c:")) << stressed;
  }
  const Outcome spun = start(
      "sometimes_spins", {"SHMCHECK_OPTIONS=--jobs 1 --strategy exhaustive --silence-ms 20 --no-picture"});
  EXPECT_EQ(spun.exit_code, 1) << spun;
  EXPECT_TRUE(spun.out.starts_with("hang")) << spun;
}

TEST(LongTest, NeedsNoMoreMemoryAtTenTimesTheLength) {
  const TempFolder folder;
  const std::string program = build_for_simulator("system/long.c", folder);
  for (const std::string scenario : {"ring", "ping_pong", "stack"}) {
    const auto peak_kib = [&](const std::string& turns) {
      const Outcome passed =
          run({program, scenario}, {folder.path(), {"TURNS=" + turns, "SHMCHECK_OPTIONS=--executions 1"}});
      EXPECT_TRUE(passed.exit_code == 0 && contains(passed.err, "no-bug-found: 1 execution")) << passed;
      return passed.peak_kib;
    };
    constexpr long slack_kib = 8 << 10;
    EXPECT_LT(peak_kib("4000000"), peak_kib("400000") + slack_kib) << scenario;
  }
}

class Plugins : public testing::TestWithParam<const char*> {
 protected:
  void build(std::vector<std::string> words) const {
    words.insert(words.begin(), {"c++", "--compiler", GetParam()});
    const Outcome built = run_shmcheck(words, {folder_.path()});
    ASSERT_EQ(built.exit_code, 0) << built;
  }

  TempFolder folder_;
};

TEST_P(Plugins, AreOpenedAsOnLinuxAndChecked) {
  const std::string plugin = program_source("system/plugin.cpp");
  build({"-shared", "-DNUMBER=1", plugin, "-o", "first.so"});
  build({"-shared", "-DNUMBER=2", plugin, "-o", "second.so"});
  build({"-shared", "-DNUMBER=3", plugin, "-o", "liblinked.so"});
  build({"-rdynamic", program_source("system/plugin_host.cpp"), "-L.", "-llinked", "-ldl", "-o", "host"});
  const Outcome passed = run({"./host", "in_order"}, {folder_.path()});
  EXPECT_EQ(passed.out, "+3 main +1 +2 end -2 -1 -3 ") << passed;
  EXPECT_TRUE(
      run_shmcheck({"check", "./host", "--", "in_order"}, {folder_.path()}).out.starts_with("verified"));

  const Outcome raced =
      run({"./host", "from_two_threads"}, {folder_.path(), {"SHMCHECK_OPTIONS=--trace race.json"}});
  EXPECT_TRUE(raced.out.starts_with("data race on calls") && contains(raced.out, "plugin.cpp:")) << raced;
  EXPECT_EQ(run_shmcheck({"replay", "race.json"}, {folder_.path()}).exit_code, 1);

  folder_.write("first.so", "text");
  const Outcome foreign = run({"./host", "in_order"}, {folder_.path()});
  EXPECT_TRUE(foreign.exit_code == 2 && contains(foreign.out, "first.so, which is no library")) << foreign;
}

INSTANTIATE_TEST_SUITE_P(With, Plugins, testing::Values("c++", "clang++"));

TEST(DeathTest, IsJudgedByItsParentInEverySchedule) {
  const TempFolder folder;
  const std::string library = "/usr/src/googletest/googletest";
  const std::string program = build_for_simulator(
      "system/death_tests.cpp", folder,
      {"-O0", "-I" + library, library + "/src/gtest-all.cc", library + "/src/gtest_main.cc"});
  const Outcome passed = run({program, "--gtest_filter=Right*"}, {folder.path()});
  EXPECT_TRUE(passed.exit_code == 0 && contains(passed.out, "[  PASSED  ] 1 test.")) << passed;
  const Outcome failed = run({program, "--gtest_filter=Wrong*"}, {folder.path()});
  EXPECT_TRUE(failed.exit_code == 1 && contains(failed.out, "failed to die")) << failed;
}

}  // namespace
}  // namespace shmcheck::tests
