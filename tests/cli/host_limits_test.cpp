// Checks under the limits that batch systems set.
#include <gtest/gtest.h>

#include "shmcheck/tests/cli/expectations.hpp"

namespace shmcheck::tests {
namespace {

class HostLimits : public testing::Test {
 protected:
  /// Bash counts sizes in KiB.
  Outcome check_under(const std::string& limits, const std::string& arguments) const {
    return run({"bash", "-c", "ulimit " + limits + " && exec \"$0\" check " + arguments, SHMCHECK_COMMAND},
               {folder.path()});
  }

  TempFolder folder;
};

TEST_F(HostLimits, ThatAreUsualOnClustersChangeNoVerdict) {
  build_for_simulator("cases/barrier.c", folder, {"-DRELEASE=memory_order_relaxed"});
  for (const char* limits : {"-s $(ulimit -H -s)", "-v 8388608", "-d 1048576", "-f 10240", "-n 64"}) {
    const Outcome outcome = check_under(limits, "-n 3 ./barrier");
    EXPECT_TRUE(outcome.out.starts_with("data race") && outcome.exit_code == 1 && outcome.err.empty())
        << limits << outcome;
  }
  const Outcome crowded = check_under("-v 8388608", "-n 255 --no-picture ./barrier");
  EXPECT_TRUE(crowded.out.starts_with("data race")) << crowded;
}

TEST_F(HostLimits, ThatAreTooLowAreNamed) {
  build_for_simulator(folder.write("greedy.c", R"(#include <pthread.h>
    #include <stdlib.h>
    #include <sys/mman.h>
    static void* idle(void* unused) { return unused; }
    int main(int count, char** words) {
      pthread_t peer;
      for (int round = 0; round < 500; ++round) {
        if (words[1][0] == 's') mmap(0, 1 << 22, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (words[1][0] == 'm') mmap(0, 1 << 22, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (words[1][0] == 't') pthread_create(&peer, 0, idle, 0), pthread_join(peer, 0);
        for (int block = 0; words[1][0] == 'h' && block < 8; ++block) calloc(1, 100000);
      }
    })"),
                      folder);
  for (const std::string need : {"segments", "mappings", "threads", "heap"})
    EXPECT_TRUE(
        refused(check_under("-v 300000", "--jobs 1 ./greedy -- " + need), "`ulimit -v 300000` is too low"))
        << need;
  EXPECT_TRUE(refused(check_under("-f 1024", "./greedy -- segments"), "`ulimit -f 1024` is too low"));
  EXPECT_TRUE(refused(check_under("-n 64", "./greedy -- segments"), "`ulimit -n 64` is too low"));
}

}  // namespace
}  // namespace shmcheck::tests
