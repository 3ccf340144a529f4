// What a project's CI uses: the test interface, shmcheck.h, suppressions, going on, JUnit and kept traces.
#include <gtest/gtest.h>

#include <algorithm>

#include "shmcheck/check.hpp"
#include "shmcheck/tests/cli/expectations.hpp"
#include "shmcheck/traces/suppression_file.hpp"
#include "shmcheck/traces/trace_file.hpp"

namespace shmcheck::tests {
namespace {

class Ci : public testing::Test {
 protected:
  CheckResult check_scenario(const std::string& scenario, std::vector<std::string> flags = {}) const {
    if (scenario != "marks") flags.insert(flags.end(), {"--allow-unreached", "the child was first"});
    return check(program,
                 {.arguments = {scenario}, .jobs = 2, .trace = folder / "trace.json", .flags = flags});
  }

  CheckResult check_with_rules(const std::string& scenario, const std::string& rules) const {
    return check_scenario(scenario, {"--suppressions", folder.write("rules", rules)});
  }

  static bool assumes(const CheckResult& result, const std::string& part) {
    return std::ranges::any_of(result.assumptions,
                               [&](const std::string& one) { return one.find(part) != one.npos; });
  }

  TempFolder folder;
  const std::string source = program_source("ci/findings.c");
  const std::string program = build_for_simulator(source, folder);
};

TEST_F(Ci, ChoicesAreAllExploredLessThoseAssumedAway) {
  const CheckResult result = check_scenario("choices");
  EXPECT_EQ(result.verdict, Verdict::Verified) << result;
  EXPECT_EQ(result.executions, 7 * 8);
  EXPECT_TRUE(assumes(result, "shmcheck_assume"));
}

TEST_F(Ci, AMarkMustBeReachedEvenIfNoExecutionComesNearIt) {
  const CheckResult reached = check_scenario("marks");
  EXPECT_EQ(reached.verdict, Verdict::Verified) << reached;
  ASSERT_EQ(reached.marks.size(), 2);
  EXPECT_TRUE(reached.marks[0].required && reached.marks[0].reached);
  EXPECT_TRUE(!reached.marks[1].required && reached.marks[1].reached);

  const std::string optimised = build_for_simulator(source, folder, {"-O2", "-fdata-sections"}, "clang");
  for (const std::string& build : {program, optimised}) {
    const CheckResult missed =
        check(build, {.arguments = {"choices"}, .flags = {"--junit", folder / "junit.xml"}});
    EXPECT_EQ(missed.exit_code, 3) << missed;
    EXPECT_EQ(missed.verdict, Verdict::NoBugFound);
    EXPECT_EQ(missed.unfinished, "no execution reached 'the child was first'");
    EXPECT_TRUE(contains(read_file(folder / "junit.xml"), "<error type=\"unfinished\""));
  }
}

TEST_F(Ci, AnnotationsAreHarmlessOnRealProcesses) {
  const std::string headers = SHMCHECK_BINARY_DIR "/include";
  ASSERT_EQ(
      run({"cc", "-Wall", "-Wextra", "-Werror", "-I", headers, source, "-o", folder / "real"}).exit_code, 0);
  for (const char* scenario : {"choices", "marks"})
    EXPECT_TRUE(shmcheck::run(folder / "real", {.arguments = {scenario}}).passed);
  EXPECT_EQ(shmcheck::run(folder / "real", {.arguments = {"lost-turn"}, .seconds = 0.1}).exit_code, 124);
}

TEST_F(Ci, TheInterfaceThrowsWithoutAVerdictAndGivesACommandThatRepeats) {
  EXPECT_THROW(check(folder / "absent"), std::runtime_error);
  const CheckResult result = check_scenario("lost-turn");
  ASSERT_EQ(result.findings.size(), 1) << result;
  EXPECT_EQ(result.findings[0].kind, BugKind::Hang);
  EXPECT_TRUE(contains(result.findings[0].locations.at(0), "findings.c:"));
  EXPECT_TRUE(contains(run({"sh", "-c", result.command}).out, "waits for ever"));
}

TEST_F(Ci, ASuppressedRaceHidesNeitherTheNextOneNorItself) {
  // Either access of the race may be named.
  for (const std::string function : {"count_*", "clear_visits"}) {
    const CheckResult next = check_with_rules("two-races", "data-race function " + function);
    EXPECT_TRUE(contains(next.output, "data race on s->payload"));
    EXPECT_TRUE(contains(next.output, "shmcheck_step(\"publish"));
    EXPECT_EQ(run_shmcheck({"replay", folder / "trace.json"}).exit_code, 1);
  }
  const CheckResult benign =
      check_with_rules("benign-race", "data-race file ci/findings.c\nhang file findings.c");
  EXPECT_TRUE(benign.passed) << benign;
  EXPECT_EQ(benign.verdict, Verdict::Bounded);
  EXPECT_TRUE(assumes(benign, "data-race file ci/findings.c"));
  EXPECT_TRUE(contains(benign.output, "unused suppression: hang file findings.c"));
}

TEST_F(Ci, ARequiredVerdictMakesAWeakerOneExit3) {
  const std::string loop = build_for_simulator("waiting/middle_turn.c", folder, {"-DRIGHT"});
  const auto exit_code = [&](const std::string& required, const std::string& option,
                             const std::string& value) {
    return run_shmcheck({"check", "-n", "2", "--require", required, option, value, loop}, {folder.path()})
        .exit_code;
  };
  EXPECT_EQ(exit_code("verified", "--strategy", "exhaustive"), 0);
  EXPECT_EQ(exit_code("verified", "--loop-turns", "4"), 3);
  EXPECT_EQ(exit_code("bounded", "--loop-turns", "4"), 0);
  EXPECT_EQ(exit_code("bounded", "--executions", "1"), 3);
  EXPECT_EQ(exit_code("no-bug-found", "--loop-turns", "4"), 2);
}

// Each was written by the first release, for the source and flags that its name gives.
TEST_F(Ci, ATraceOfVersion1IsStillARegressionTest) {
  struct Stored {
    std::string name;
    std::string source;
    std::vector<std::string> failing;
    std::vector<std::string> fixed;
  };
  for (const Stored& stored : std::vector<Stored>{
           {"barrier", "cases/barrier.c", {"-DRELEASE=memory_order_relaxed"}, {}},
           {"interrupted_wait", "cases/interrupted_wait.c", {"-DWAIT_ONCE"}, {}},
           {"spin_then_sleep", "waiting/spin_then_sleep.c", {"-DSPINS=20"}, {"-DSPINS=20", "-DRIGHT"}},
           {"wait_once", "waiting/wait_once.c", {"-DWAIT_ONCE"}, {}}}) {
    SCOPED_TRACE(stored.name);
    const std::string trace = SHMCHECK_SOURCE_DIR "/tests/cli/golden/" + stored.name + "-1.json";
    const auto replay = [&](const std::vector<std::string>& flags) {
      return run_shmcheck({"replay", "--program", build_for_simulator(stored.source, folder, flags), trace},
                          {folder.path()});
    };
    EXPECT_EQ(replay(stored.failing).exit_code, 1);
    EXPECT_EQ(replay(stored.fixed).exit_code, 0);
    EXPECT_EQ(run_shmcheck({"render", trace, "-o", folder / "page.html"}).exit_code, 0);
  }
}

TEST_F(Ci, AWriteThatARaceStopsShowsNoValue) {
  check_scenario("benign-race");
  const model::Trace trace = traces::read_trace(folder / "trace.json");
  const std::vector<std::uint32_t>& racing = trace.finding.value().steps;
  ASSERT_EQ(racing.size(), 2);
  const model::Step& earlier = trace.steps[racing[0]];
  EXPECT_EQ(earlier.written, earlier.site.function == "count_visit" ? "1" : "0");
  EXPECT_EQ(trace.steps[racing[1]].kind, model::StepKind::PlainWrite);
  EXPECT_EQ(trace.steps[racing[1]].written, "");
}

TEST_F(Ci, ASuppressedRaceThatSteersTheProgramIsSearched) {
  const CheckResult result = check_scenario(
      "steering-race", {"--executions", "200", "--suppressions", folder.write("rules", "data-race file *")});
  EXPECT_TRUE(result.passed) << result;
  EXPECT_EQ(result.verdict, Verdict::Bounded);
}

TEST_F(Ci, ARuleThatMatchesNothingChangesNothing) {
  EXPECT_EQ(check_with_rules("marks", "data-race file *").verdict, Verdict::Verified);
  EXPECT_EQ(check_with_rules("benign-race", "data-race file indings.c\nhang file *").verdict, Verdict::Bug);
}

TEST_F(Ci, TheSearchGoesOnPastASuppressedAssertion) {
  for (const auto& [known, other] :
       {std::pair("first_check", "seen != 1"), std::pair("second_check", "seen != 0")}) {
    const CheckResult result = check_with_rules("two-assertions", std::string("assertion function ") + known);
    ASSERT_EQ(result.findings.size(), 1) << result;
    EXPECT_TRUE(contains(result.findings[0].message, other));
  }
  const CheckResult all = check_with_rules("two-assertions", "assertion message *seen*");
  EXPECT_TRUE(all.passed) << all;
  EXPECT_EQ(all.verdict, Verdict::NoBugFound);
}

TEST_F(Ci, KeepGoingListsEachFindingOnceWithATraceThatReplays) {
  for (const char* scenario : {"two-assertions", "two-races"}) {
    const CheckResult result = check_scenario(scenario, {"--keep-going", "--junit", folder / "junit.xml"});
    EXPECT_EQ(result.exit_code, 1);
    ASSERT_EQ(result.findings.size(), 2) << result;
    EXPECT_NE(result.findings[0].locations, result.findings[1].locations);
    for (const model::FindingSummary& finding : result.findings)
      EXPECT_TRUE(contains(run_shmcheck({"replay", finding.trace}).out, finding.locations.at(0)));
  }
  const std::string xml = read_file(folder / "junit.xml");
  for (const char* part : {"failures=\"2\"", "<failure type=\"data-race\"", "&lt;/script&gt;"})
    EXPECT_TRUE(contains(xml, part));
}

TEST_F(Ci, AKeptTraceFailsOnAnotherBuildOnlyWhileTheBugIsThere) {
  check_scenario("two-assertions");
  const auto replay_on = [&](const std::string& flag) {
    return run_shmcheck(
        {"replay", folder / "trace.json", "--program", build_for_simulator(source, folder, {flag})});
  };
  EXPECT_EQ(replay_on("-O1").exit_code, 1);
  EXPECT_EQ(replay_on("-DNDEBUG").exit_code, 0);
  EXPECT_TRUE(
      refused(run_shmcheck({"replay", folder / "trace.json", "--program", program, "--program", program}),
              "--program"));
}

TEST(SuppressionFile, ReadsTheGoldenFileHoweverItWasSaved) {
  using model::MatchBy;
  const std::vector<model::Suppression> expected{{BugKind::DataRace, MatchBy::Function, "ring_*"},
                                                 {BugKind::Hang, MatchBy::File, "old code/café.c"},
                                                 {BugKind::Assertion, MatchBy::Line, "ring#2.c:26"},
                                                 {BugKind::Leak, MatchBy::Message, "*/jobs*"}};
  const std::string golden = SHMCHECK_SOURCE_DIR "/tests/cli/golden/suppressions.txt";
  EXPECT_TRUE(traces::read_suppressions(golden) == expected);
  std::string from_windows = "\xEF\xBB\xBF";
  for (const char letter : read_file(golden))
    from_windows += letter == '\n' ? std::string(" \r\n") : std::string(1, letter);
  EXPECT_TRUE(traces::read_suppressions(TempFolder().write("rules", from_windows)) == expected);
}

TEST(SuppressionFile, NamesTheLineAtFault) {
  const TempFolder folder;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\r\nrace function f", "rules:2: the first word"},
      {"hang f", "rules:1: the second word"},
      {"hang file # none", "a pattern"},
      {"hang line a.c", "FILE:NUMBER"},
      {"format 2", "reads format 1"},
      {std::string("h\0a\0", 4), "UTF-16"}};
  for (const auto& [text, cause] : cases)
    EXPECT_TRUE(
        refused(run_shmcheck({"check", "--suppressions", folder.write("rules", text), "any"}), cause));
}

}  // namespace
}  // namespace shmcheck::tests
