// The commands as a user types them: options, exit codes, the files that they leave, and bad input.
#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>

#include "shmcheck/tests/cli/expectations.hpp"
#include "shmcheck/traces/trace_file.hpp"

namespace shmcheck::tests {
namespace {

using Words = std::vector<std::string>;

class Command : public testing::Test {
 protected:
  Outcome shmcheck(const Words& arguments) const { return run_shmcheck(arguments, {folder.path()}); }

  /// Expects an exit code, and returns what was printed.
  std::string expect_exit(int code, const Words& arguments) const {
    const Outcome outcome = shmcheck(arguments);
    EXPECT_EQ(outcome.exit_code, code) << outcome;
    return outcome.out;
  }

  /// Leaves the trace of a race in shmcheck-out/barrier.json.
  std::string find_race() const {
    return expect_exit(1, {"check", "-n", "2", "-DRELEASE=memory_order_relaxed", barrier});
  }

  TempFolder folder;
  const std::string barrier = program_source("cases/barrier.c");
  const std::string trace = folder / "shmcheck-out/barrier.json";
};

TEST_F(Command, ExplainsItself) {
  EXPECT_TRUE(contains(expect_exit(0, {"--help"}), "replay TRACE"));
  EXPECT_TRUE(contains(expect_exit(0, {"--version"}), "shmcheck "));
  EXPECT_TRUE(contains(expect_exit(0, {"check", "--help"}), "--memory-model"));
  EXPECT_FALSE(contains(expect_exit(0, {"replay", "--help"}), "--under-gdb"));
}

TEST_F(Command, RefusesBadUsageInOneLine) {
  const std::vector<std::pair<Words, std::string>> cases{
      {{}, "no command"},
      {{"frob\nnicate"}, "unknown command"},
      {{"check"}, "PROGRAM"},
      {{"check", barrier, ":"}, "PROGRAM"},
      {{"check", "absent"}, "absent: No such file"},
      {{"check", "absent.c"}, "absent.c: No such file"},
      {{"check", "."}, "Is a directory"},
      {{"check", "-n", "0", barrier}, "from 1 to 255"},
      {{"check", "-n", "256", barrier}, "from 1 to 255"},
      {{"check", "-n", "2x", barrier}, "not '2x'"},
      {{"check", "-n", "200", barrier, ":", "-n", "56", barrier}, "256 ranks"},
      {{"check", "--executions", "-1", barrier}, "--executions"},
      {{"check", "--time", "nan", barrier}, "--time"},
      {{"check", "--strategy", "best", barrier}, "auto|random|pct|exhaustive"},
      {{"check", "--faults", "crash,fire", barrier}, "not 'fire'"},
      {{"check", "--nodes", "2", barrier}, "--nodes"},
      {{"check", "-e", "NAME", barrier}, "NAME=value"},
      {{"check", barrier, "--fast"}, "unknown option --fast"},
      {{"check", "-DX", "/bin/true"}, "-D is for a .c or .cpp file"},
      {{"check", "--report", "absent/report.json", barrier}, "cannot write absent/report.json"},
      {{"check", "--trace", ".", barrier}, "Is a directory"},
      {{"check", "--trace", "same", "--report", "./same", barrier}, "overwrite"},
      {{"run", "-n", "0", "true"}, "from 1 to 255"},
      {{"run", "./absent"}, "absent"},
      {{"run", "--kill", "2", "-n", "2", "true"}, "rank"},
      {{"replay", "absent.json"}, "absent.json"},
      {{"render", "absent.json"}, "-o"},
  };
  for (const auto& [arguments, cause] : cases) EXPECT_TRUE(refused(shmcheck(arguments), cause));
}

TEST_F(Command, SaysThatASourceDoesNotBuild) {
  const Outcome outcome = shmcheck({"check", folder.write("broken.c", "int main(void) { return }")});
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_TRUE(contains(outcome.err, "broken.c:1"));
  EXPECT_TRUE(contains(outcome.err, "shmcheck: cannot build"));
}

TEST_F(Command, RunGivesEachProgramItsRanksAndArguments) {
  const std::string script = R"(echo "$PMI_RANK/$PMI_SIZE $0 $GREETING")";
  const std::string out = expect_exit(0, {"run", "sh", "--", "-c", script, "[a, b]", ":", "-n", "2", "-e",
                                          "GREETING=ça va", "sh", "--", "-c", script, "--help"});
  for (const std::string line : {"0/3 [a, b] ça va\n", "1/3 --help ça va\n", "2/3 --help ça va\n"})
    EXPECT_TRUE(contains(out, line));
}

TEST_F(Command, RunBuildsASourceAndReturnsItsStatus) {
  expect_exit(
      7, {"run", "-n", "2", "-D", "STATUS=7", folder.write("a b.c", "int main(void) { return STATUS; }")});
}

TEST_F(Command, RunKillsTheChosenRank) {
  expect_exit(128 + SIGKILL, {"run", "--kill", "1", "--seed", "3", "true", ":", "sleep", "100"});
}

TEST_F(Command, RunRefusesAProgramForTheSimulator) {
  EXPECT_TRUE(refused(shmcheck({"run", build_for_simulator(barrier, folder)}), "--native"));
}

TEST_F(Command, CheckRefusesANativeProgram) {
  EXPECT_TRUE(refused(shmcheck({"check", "/bin/true"}), "shmcheck cc"));
}

TEST_F(Command, CheckTellsAFinishedSearchFromAnUnfinishedOne) {
  const std::string program = build_for_simulator(barrier, folder);
  EXPECT_TRUE(contains(expect_exit(0, {"check", "-n", "3", "--report", "report.json", program}), "verified"));
  EXPECT_TRUE(contains(read_file(folder / "report.json"), "\"verified\""));
  expect_exit(3, {"check", "-n", "3", "--strategy", "exhaustive", "--executions", "2", "--report",
                  "report.json", program});
  EXPECT_TRUE(contains(read_file(folder / "report.json"), "\"no-bug-found\""));
  EXPECT_FALSE(file_exists(folder / "shmcheck-out"));
}

TEST_F(Command, CheckReportsWhatItKnowsAfterCtrlC) {
  // The search would take years. The signal is sent once the command catches it, or has ended.
  const std::string script = R"script(
    "$0" check -n 16 --strategy exhaustive --report report.json "$1" &
    while grep -qzE 'State:.Z|Name:.shmcheck.*SigCgt:.[0-9a-f]*[2367abef].Cap' /proc/$!/status; [ $? = 1 ]; do :; done
    kill -INT $!
    wait $!)script";
  const Outcome outcome =
      run({"sh", "-c", script, SHMCHECK_COMMAND, build_for_simulator(barrier, folder)}, {folder.path()});
  EXPECT_EQ(outcome.exit_code, 3) << outcome;
  EXPECT_TRUE(contains(read_file(folder / "report.json"), "\"no-bug-found\""));
}

TEST_F(Command, CheckWithoutAVerdictLeavesNoEarlierOne) {
  folder.write("report.json", R"({"verdict": "verified"})");
  std::filesystem::create_symlink(folder.write("linked.xml", "<testsuite/>"), folder / "junit.xml");
  const Outcome outcome = run_shmcheck(
      {"check", "--report", "report.json", "--junit", "junit.xml", folder.write("broken.c", "int main(")},
      {folder.path()});
  EXPECT_EQ(outcome.exit_code, 2) << outcome;
  EXPECT_FALSE(file_exists(folder / "report.json"));
  EXPECT_EQ(read_file(folder / "linked.xml"), "");
}

TEST_F(Command, CheckFailsIfItsVerdictCannotBePrinted) {
  const Outcome outcome = run(
      {"sh", "-c", R"("$0" check "$1" >/dev/full)", SHMCHECK_COMMAND, build_for_simulator(barrier, folder)},
      {folder.path()});
  EXPECT_EQ(outcome.exit_code, 2) << outcome;
  EXPECT_TRUE(contains(outcome.err, "No space left on device")) << outcome;
}

TEST_F(Command, CheckRecordsItsOptionsInTheTrace) {
  const std::string program =
      build_for_simulator(folder.write("fails.c", "int main(void) { return 1; }"), folder);
  expect_exit(1, {"check",       "--memory-model",
                  "sc",          "--faults",
                  "space,eintr", "--faults",
                  "space",       "--max-faults",
                  "0",           "--leaks",
                  "never",       "--nodes",
                  "2",           "--cpus",
                  "3",           "--seed",
                  "010",         "-e",
                  "A=1",         "-e",
                  "A=2",         "--loop-turns",
                  "5",           "--max-events",
                  "600",         "--silence-ms",
                  "7000",        "--strict-rma",
                  "fails",       "--",
                  "-x",          ":",
                  "-n",          "2",
                  "./fails",     "--trace",
                  "it's.json",   "--keep",
                  "/a*",         "--keep",
                  "/b,c"});
  const model::Job expected{.commands = {{program, {"-x"}, 1}, {program, {}, 2}},
                            .environment = {"A=2"},
                            .memory_model = model::MemoryModel::Sc,
                            .faults = {model::Fault::Eintr, model::Fault::Space},
                            .max_faults = 0,
                            .leaks = model::LeakPolicy::Never,
                            .keep = {"/a*", "/b,c"},
                            .nodes = 2,
                            .cpus = 3,
                            .seed = 10,
                            .limits = {.loop_turns = 5, .events = 600, .silence_ms = 7000},
                            .strict_rma = true};
  EXPECT_TRUE(traces::read_trace(folder / "it's.json").job == expected) << read_file(folder / "it's.json");
  EXPECT_TRUE(file_exists(folder / "it's.svg"));
}

TEST_F(Command, ABugLeavesATraceThatReplaysAndRenders) {
  const std::string out = find_race();
  for (const std::string part :
       {"data race", "shmcheck-out/barrier.svg", "shmcheck replay shmcheck-out/barrier.json"})
    EXPECT_TRUE(contains(out, part));
  EXPECT_TRUE(contains(read_file(folder / "shmcheck-out/barrier.svg"), "<svg"));

  // Neither another build of the same source nor another working directory disturbs the trace.
  expect_exit(0, {"check", "-n", "2", barrier});
  const Outcome replay = run_shmcheck({"replay", trace, "--report", folder / "replay.json"}, {"/"});
  EXPECT_EQ(replay.exit_code, 1) << replay;
  EXPECT_TRUE(contains(read_file(folder / "replay.json"), "\"data-race\""));

  expect_exit(0, {"render", trace, "-o", "picture.dot"});
  EXPECT_TRUE(contains(read_file(folder / "picture.dot"), "digraph"));
  EXPECT_TRUE(refused(shmcheck({"render", trace, "-o", "picture.bmp"}), ".svg"));
}

TEST_F(Command, ReplayRefusesATraceThatItCannotTrust) {
  find_race();
  const std::string text = read_file(trace);
  EXPECT_TRUE(
      refused(shmcheck({"replay", folder.write("cut.json", text.substr(0, text.size() / 2))}), "cut.json"));
  EXPECT_TRUE(refused(shmcheck({"replay", folder.write("later.json", R"({"format": 99})")}), "later.json"));
  EXPECT_TRUE(refused(shmcheck({"replay", trace, "--report", trace}), "overwrite"));
  expect_exit(0, {"cc", barrier, "-o", traces::read_trace(trace).job.commands[0].program});
  EXPECT_TRUE(refused(shmcheck({"replay", trace}), "rebuilt"));
}

TEST_F(Command, GdbStopsAtTheFailureWithTheUsersSymbols) {
  folder.write("gdb test.c",
               "static void poke(int* target) {\n  *target = 1;\n}\nint main(void) { poke(0); }\n");
  expect_exit(1, {"check", "gdb test.c"});
  const Outcome session = run({"sh", "-c", R"(echo backtrace | "$0" replay --gdb "$1")", SHMCHECK_COMMAND,
                               "shmcheck-out/gdb test.json"},
                              {folder.path(), {"DEBUGINFOD_URLS="}});
  EXPECT_TRUE(contains(session.out, "poke (target=0x0)")) << session;
  EXPECT_TRUE(contains(session.out, "gdb test.c:4"));
}

}  // namespace
}  // namespace shmcheck::tests
