// The same check from GoogleTest, with the result as data.
#include <gtest/gtest.h>

#include <shmcheck/check.hpp>

TEST(Ring, DeliversInOrder) {
  for (const char* count : {"1", "4"}) {
    const shmcheck::CheckResult result = shmcheck::check(RING_TEST, {.ranks = 2, .arguments = {count}});
    EXPECT_EQ(result.verdict, shmcheck::Verdict::Verified) << result;
  }
}
