// Which lines a check says that it has covered.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <regex>
#include <set>

#include "shmcheck/tests/cli/expectations.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::tests {
namespace {

class Coverage : public testing::Test {
 protected:
  using Words = std::vector<std::string>;
  /// By `file:line`: `missed`, `reached` or `met`.
  using States = std::map<std::string, std::string>;

  Outcome shmcheck(const Words& arguments) const { return run_shmcheck(arguments, {folder.path()}); }

  static States states_in_comments(const Words& files) {
    States states;
    for (const std::string& file : files) {
      const std::string path = program_source("coverage/" + file);
      const std::string text = read_file(path);
      int number = 0;
      for (const std::string_view line : traces::lines_of(text)) {
        const std::string location = path + ":" + std::to_string(++number);
        for (const std::string state : {"missed", "reached", "met"}) {
          if (line.ends_with("/* " + state + " */") || line.ends_with("// " + state))
            states[location] = state;
        }
      }
    }
    return states;
  }

  States states_in_report() const {
    States states;
    const nlohmann::json report = nlohmann::json::parse(read_file(folder / "report.json"));
    for (const nlohmann::json& line : report["coverage"]) {
      states[line["file"].get<std::string>() + ":" + line["line"].dump()] = line["met"]       ? "met"
                                                                            : line["reached"] ? "reached"
                                                                                              : "missed";
    }
    return states;
  }

  std::string build_library_test(Words flags = {}, const std::string& compiler = "") const {
    flags.push_back(program_source("coverage/library.c"));
    return build_for_simulator("coverage/test.c", folder, flags, compiler);
  }

  TempFolder folder;
};

TEST_F(Coverage, TellsMissedLinesFromThoseThatMetAnotherThread) {
  for (const auto& [compiler, flag] : {std::pair{"gcc", "-O0"},
                                       {"gcc", "-O2"},
                                       {"gcc", "-fno-plt"},
                                       {"gcc", "-ffunction-sections"},
                                       {"clang", "-O0"}}) {
    const Outcome outcome = shmcheck({"check", "--strategy", "exhaustive", "--report", "report.json",
                                      build_library_test({flag}, compiler)});
    EXPECT_EQ(states_in_report(), states_in_comments({"library.h", "library.c", "test.c"}))
        << compiler << " " << flag;
    EXPECT_TRUE(outcome.out.ends_with(
        "coverage: 9 of 12 atomic and synchronising lines reached, 5 met another thread\n"))
        << outcome;
  }
}

TEST_F(Coverage, CountsTheStandardLibrarysCallsAtTheUsersLines) {
  shmcheck({"check", "--report", "report.json", program_source("coverage/test.cpp")});
  EXPECT_EQ(states_in_report(), states_in_comments({"test.cpp"}));
}

TEST_F(Coverage, ShowsAFunctionThatIsNeverCalledInGenhtml) {
  EXPECT_EQ(shmcheck({"check", "--coverage", "lines.info", build_library_test()}).exit_code, 0);
  const Outcome made = run({"genhtml", "--branch-coverage", "-o", "html", "lines.info"}, {folder.path()});
  ASSERT_EQ(made.exit_code, 0) << made;
  EXPECT_TRUE(contains(made.out, "(9 of 12 lines)"));
  EXPECT_TRUE(contains(made.out, "(14 of 24 branches)"));
  const std::string page = read_file(folder / "html/coverage/library.c.gcov.html");
  // Versions 1 and 2 of lcov name their styles differently.
  EXPECT_TRUE(std::regex_search(page, std::regex("(lineNoCov|tlaUNC)[^<]*atomic_exchange")));
  EXPECT_TRUE(std::regex_search(page, std::regex("(lineCov|tlaGNC)[^<]*pthread_mutex_lock")));
}

TEST_F(Coverage, OfShardsAddsUp) {
  const std::string program = build_library_test();
  shmcheck({"check", "--strategy", "exhaustive", "--coverage", "whole.info", program});
  Words merge{"merge", "--coverage", "merged.info"};
  std::set<std::string> parts;
  for (const std::string index : {"0", "1", "2", "3"}) {
    shmcheck({"check", "--strategy", "random", "--executions", "8", "--shard", index + "/4", "--report",
              index, "--coverage", "part.info", program});
    parts.insert(read_file(folder / "part.info"));
    merge.push_back(index);
  }
  EXPECT_GT(parts.size(), 1);
  EXPECT_TRUE(contains(shmcheck(merge).out, "coverage: 9 of 12"));
  EXPECT_EQ(read_file(folder / "merged.info"), read_file(folder / "whole.info"));
  EXPECT_TRUE(refused(
      shmcheck({"merge", "--coverage", "merged.info", SHMCHECK_SOURCE_DIR "/tests/cli/golden/shard-1.json"}),
      "has no coverage"));
}

TEST_F(Coverage, EndsABugsReportAndLeavesOutTheRuntime) {
  const Outcome outcome =
      shmcheck({"check", "-n", "2", "--no-picture", program_source("traces/put.c"), "allocate", "fence"});
  EXPECT_TRUE(outcome.out.ends_with(
      "coverage: 2 of 6 atomic and synchronising lines reached, 2 met another thread\n"))
      << outcome;
}

}  // namespace
}  // namespace shmcheck::tests
