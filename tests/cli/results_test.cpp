// A result is never lost or left stale, and a program that never ends gets a short answer.
#include <gtest/gtest.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "shmcheck/tests/cli/expectations.hpp"

namespace shmcheck::tests {
namespace {

using Words = std::vector<std::string>;

class Results : public testing::Test {
 protected:
  Outcome shmcheck(const Words& arguments) const { return run_shmcheck(arguments, {folder.path()}); }

  Outcome check(const std::string& scenario, Words options = {}) const {
    options.insert(options.begin(), {"check", "--jobs", "1"});
    options.insert(options.end(), {program, "--", scenario});
    return shmcheck(options);
  }

  Outcome shell(const std::string& script) const {
    return run({"sh", "-c", script, SHMCHECK_COMMAND, program}, {folder.path()});
  }

  bool has(const std::string& name) const { return file_exists(folder / name); }

  TempFolder folder;
  const std::string program = build_for_simulator("ci/endings.c", folder);
};

TEST_F(Results, EachCheckKeepsItsOwnTrace) {
  EXPECT_TRUE(contains(check("first").out, "replay shmcheck-out/endings.json"));
  EXPECT_TRUE(contains(check("second", {"--no-picture"}).out, "replay shmcheck-out/endings-2.json"));
  EXPECT_EQ(check("passes").exit_code, 0);
  EXPECT_TRUE(contains(shmcheck({"replay", "shmcheck-out/endings.json"}).out, "| first"));
  EXPECT_TRUE(contains(check("second", {"--no-picture", "--time", "9"}).out, "shmcheck-out/endings-2.json"));

  const Outcome together =
      shell(R"(for word in a b c d; do "$0" check --no-picture "$1" -- $word >$word & done; wait
    for word in a b c d; do "$0" replay $(sed -n 's/^replay: .* //p' $word) | grep '^  |'; done)");
  EXPECT_EQ(together.out, "  | a\n  | b\n  | c\n  | d\n");

  std::filesystem::copy(folder / "shmcheck-out/endings.json", folder / "shmcheck-out/kept.json");
  EXPECT_EQ(shmcheck({"cc", "-O1", program_source("ci/endings.c"), "-o", program}).exit_code, 0);
  EXPECT_EQ(check("passes").exit_code, 0);
  for (const char* name : {"endings.json", "endings.svg", "endings-2.json", "endings-6.json"})
    EXPECT_FALSE(has(std::string("shmcheck-out/") + name)) << name;
  EXPECT_TRUE(has("shmcheck-out/kept.json"));
}

TEST_F(Results, NoneOutlivesTheStartOfTheCheckThatReplacesIt) {
  const Words outputs{"r.json", "j.xml", "t.json", "t.svg", "t.finding-2.json"};
  for (const std::string& name : outputs) folder.write(name, "earlier");
  // The last file to go shows that the check has started.
  const Outcome killed =
      shell(R"("$0" check --keep-going --report r.json --junit j.xml --trace t.json "$1" -- spins &
    while [ -e t.finding-2.json ] && kill -0 $!; do sleep 0.01; done; kill -9 $!; wait $!)");
  EXPECT_EQ(killed.exit_code, 137) << killed;
  for (const std::string& name : outputs) EXPECT_FALSE(has(name)) << name;

  folder.write("broken.c", "int main(void) { __builtin_trap(); }");
  EXPECT_EQ(shmcheck({"check", "--no-picture", "broken.c"}).exit_code, 1);
  ASSERT_TRUE(has("shmcheck-out/broken.json"));
  folder.write("broken.c", "int main(void) {");
  EXPECT_EQ(shmcheck({"check", "broken.c"}).exit_code, 2);
  EXPECT_FALSE(has("shmcheck-out/broken.json"));

  folder.write("r.json", "earlier");
  EXPECT_TRUE(refused(check("passes", {"--trace", "absent/t.json", "--report", "r.json"}), "absent/t.json"));
  EXPECT_FALSE(has("r.json"));
  folder.write("r.json", "earlier");
  EXPECT_TRUE(refused(shmcheck({"replay", "--report", "r.json", "absent.json"}), "absent.json"));
  EXPECT_FALSE(has("r.json"));
}

TEST_F(Results, AFileThatTheCheckWouldNotWriteStays) {
  const Words others{"t.svg", "t.finding-2.json", "shmcheck-out/endings.json"};
  std::filesystem::create_directory(folder / "shmcheck-out");
  for (const std::string& name : others) folder.write(name, "# kept\n");
  EXPECT_EQ(check("passes", {"--trace", "t.json", "--no-picture"}).exit_code, 0);
  EXPECT_EQ(check("first", {"--trace", "t.json", "--suppressions", "t.svg"}).exit_code, 1);
  EXPECT_TRUE(contains(check("first", {"--no-picture", "--suppressions", others[2]}).out, "endings-2.json"));
  for (const std::string& name : others) EXPECT_EQ(read_file(folder / name), "# kept\n") << name;
}

TEST_F(Results, AnExecutionThatOutlastsTheTimeSaysHowFarItGot) {
  const Outcome outcome = shmcheck({"check", "--time", "0.1", program_source("ci/long_execution.c")});
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_TRUE(contains(outcome.out, "unfinished: no execution ended in time; one had made "));
  EXPECT_TRUE(contains(outcome.out, "cut short at " + program_source("ci/long_execution.c:")));
}

TEST_F(Results, ACancellationIsAmongTheStepsShown) {
  const Outcome outcome = shmcheck(
      {"check", "--no-picture", program_source("system/cancellation.c"), "--", "in_condition_wait", "wrong"});
  EXPECT_TRUE(contains(outcome.out, " pthread_cancel() = 0\n") && contains(outcome.out, " cancelled\n"))
      << outcome;
}

TEST_F(Results, AnEndlessProgramGetsAShortAnswer) {
  const Outcome spinning = check("spins", {"--time", "0.1"});
  EXPECT_EQ(spinning.exit_code, 3);
  EXPECT_TRUE(contains(spinning.out, "unfinished: a thread ran for all of --time"));

  const Outcome allocating = check("allocates", {"--memory-mib", "64"});
  EXPECT_EQ(allocating.exit_code, 3);
  EXPECT_TRUE(contains(allocating.out, "more than the 64 MiB of --memory-mib"));
  EXPECT_LT(allocating.peak_kib, 256 * 1024);

  const Outcome printing = check("prints", {"--silence-ms", "100", "--junit", "j.xml", "--no-picture"});
  EXPECT_TRUE(printing.out.starts_with("hang") && contains(printing.out, "  | ...xxx")) << printing;
  EXPECT_LT(read_file(folder / "j.xml").size(), 4000);
  EXPECT_LT(read_file(folder / "shmcheck-out/endings.json").size(), 70'000);
}

TEST_F(Results, DeeplyNestedFilesAreRefused) {
  const std::string deep = std::string(60'000, '[') + std::string(60'000, ']');
  folder.write("trace.json", R"({"job": )" + deep + R"(, "shmcheck": "trace", "format": 2})");
  folder.write("report.json", R"({"shmcheck": "report", "format": 1, "seconds": )" + deep + "}");
  EXPECT_TRUE(refused(shmcheck({"replay", "trace.json"}), "nested more than 64 deep"));
  EXPECT_TRUE(refused(shmcheck({"render", "trace.json", "-o", "t.dot"}), "nested more than 64 deep"));
  EXPECT_TRUE(refused(shmcheck({"merge", "report.json"}), "nested more than 64 deep"));
  // Brackets in a string are no nesting.
  EXPECT_EQ(check("\"" + std::string(99, '['), {"--no-picture"}).exit_code, 1);
  EXPECT_EQ(shmcheck({"replay", "shmcheck-out/endings.json"}).exit_code, 1);
}

TEST_F(Results, MergePrintsNoControlBytesFromAnyStringOfAReport) {
  folder.write("rules", "hang function nowhere");
  for (const char* scenario : {"first", "passes"}) {
    for (const std::string index : {"0", "1"})
      check(scenario,
            {"--shard", index + "/2", "--report", index, "--suppressions", "rules", "--no-picture"});
    const nlohmann::json report = nlohmann::json::parse(read_file(folder / "0"));
    const nlohmann::json members = report.flatten();
    for (const auto& [pointer, value] : members.items()) {
      if (!value.is_string() && pointer != "/unfinished") continue;
      nlohmann::json changed = report;
      changed[nlohmann::json::json_pointer(pointer)] = "\x1b[2J\u009b2J\r\a";
      folder.write("changed", changed.dump());
      const Outcome merged = shmcheck({"merge", "changed", "1"});
      EXPECT_EQ((merged.out + merged.err).find_first_of("\x1b\x9b\r\a"), std::string::npos)
          << pointer << merged;
    }
  }
}

}  // namespace
}  // namespace shmcheck::tests
