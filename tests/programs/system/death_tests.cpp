// GoogleTest's death tests, with the library built from Debian's copy of its source.
#include <gtest/gtest.h>

#include <atomic>
#include <cassert>
#include <csignal>
#include <thread>

namespace {

int* volatile nowhere = nullptr;

void abort_if_late() {
  std::atomic<bool> is_ready = false;
  std::thread other([&] { is_ready = true; });
  assert(is_ready);
  other.join();
}

TEST(RightDeathTest, EachWayToDie) {
  EXPECT_DEATH(assert(nowhere != nullptr), "nowhere != nullptr");
  EXPECT_EXIT(std::abort(), testing::KilledBySignal(SIGABRT), "");
  EXPECT_EXIT(*nowhere = 1, testing::KilledBySignal(SIGSEGV), "");
  EXPECT_EXIT(std::exit(3), testing::ExitedWithCode(3), "");
}

TEST(WrongDeathTest, MayLive) { EXPECT_DEATH(abort_if_late(), ""); }

}  // namespace
