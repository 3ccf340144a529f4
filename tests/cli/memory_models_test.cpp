// What a verdict or a race report says about other memory models.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "shmcheck/tests/support/support.hpp"

namespace shmcheck::tests {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class MemoryModels : public testing::Test {
 protected:
  std::string check(const std::string& source, std::vector<std::string> options) const {
    options.insert(options.begin(), {"check", "-n", "2"});
    options.push_back(program_source("words/" + source));
    return run_shmcheck(options, {folder.path()}).out;
  }

  TempFolder folder;
};

TEST_F(MemoryModels, NamesALoadBufferingRace) {
  const auto names_the_pair = ContainsRegex(
      "^verified.*load at [^ ]*.*load_buffering.c:26 might read the store at .*load_buffering.c:28");
  EXPECT_THAT(check("load_buffering.c", {}), names_the_pair);
  EXPECT_THAT(check("load_buffering.c", {"-DONE_SIDED", "-DLOAD=memory_order_acquire"}), names_the_pair);
  EXPECT_THAT(check("load_buffering.c", {"--memory-model", "tso"}), Not(HasSubstr("buffering,")));
}

TEST_F(MemoryModels, SaysWhenAProofHoldsWithLoadBuffering) {
  const auto holds = HasSubstr("would add no execution");
  for (const char* order :
       {"-DLOAD=memory_order_acquire", "-DFENCE=memory_order_acquire", "-DSTORE=memory_order_release"})
    EXPECT_THAT(check("load_buffering.c", {order}), holds) << order;
  EXPECT_THAT(
      check("load_buffering.c", {"-DLOAD=memory_order_acquire", "--strategy", "pct", "--executions", "9"}),
      Not(holds));
}

TEST_F(MemoryModels, ARaceReportSaysHowToGoOn) {
  const std::string report = check("plain_flag.c", {});
  EXPECT_THAT(report, HasSubstr("--memory-model x86"));
  const std::size_t rule = report.find("data-race line");
  ASSERT_NE(rule, std::string::npos) << report;
  folder.write("rules", report.substr(rule, report.find('\n', rule) - rule));
  EXPECT_THAT(check("plain_flag.c", {"--suppressions", "rules"}), HasSubstr("data race on s->message"));
  EXPECT_THAT(check("plain_flag.c", {"--memory-model", "x86"}),
              ContainsRegex("^verified.*has 1 racing word\\."));
}

TEST_F(MemoryModels, SaysThatAPeersReuseOfAnEarlyFreeIsOnlySampled) {
  const Outcome outcome = run_shmcheck(
      {"check", "--strategy", "exhaustive", program_source("engine/reuse.c"), "--", "freed_before_threads"},
      {folder.path()});
  // The sample may or may not hit the reuse.
  EXPECT_THAT(outcome.out, ContainsRegex("its reuse is only sampled|the address of a freed block"));
}

}  // namespace
}  // namespace shmcheck::tests
