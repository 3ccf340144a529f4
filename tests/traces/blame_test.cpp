// Whom the reports of real checks name: the write that a read saw, and the thread that is in a waiter's way.
#include <gtest/gtest.h>

#include "shmcheck/tests/cli/expectations.hpp"
#include "shmcheck/tests/support/true_traces.hpp"
#include "shmcheck/traces/trace_file.hpp"

namespace shmcheck::tests {
namespace {

using Words = std::vector<std::string>;

class Blame : public testing::Test {
 protected:
  std::string report_of(Words job) const {
    job.insert(job.begin(), {"check", "--no-picture", "--jobs", "1", "--trace", trace});
    const Outcome outcome = run_shmcheck(job, {folder.path()});
    EXPECT_EQ(outcome.exit_code, 1) << outcome;
    EXPECT_EQ(falsehoods_in(trace), Words());
    return outcome.out;
  }

  TempFolder folder;
  const std::string trace = folder / "trace.json";
};

TEST_F(Blame, AHangNamesTheHolder) {
  const std::string program = build_for_simulator("traces/waits.c", folder);
  for (const auto& [scenario, sentence] :
       {std::pair{"relock", "held since rank 0's pthread_mutex_lock"},
        {"failed-trylock", "held since rank 0 thread 1's pthread_mutex_lock"},
        {"remaining-reader", "held since rank 0 thread 1's pthread_rwlock_rdlock"},
        {"own-write", "the last write to it was rank 0's seq_cst store"},
        {"futex-lock", "it has not been 0 since rank 0 thread 1's seq_cst exchange"},
        {"many-waiters", "rank 0 thread 3 and rank 0 thread 4 wait"}}) {
    EXPECT_TRUE(contains(report_of({program, scenario}), sentence));
  }
}

TEST_F(Blame, AReadOfAWindowNamesTheOperationAndItsEpoch) {
  const std::string program = build_for_simulator("traces/put.c", folder);
  for (const std::string window : {"allocate", "create"}) {
    const std::string fenced = report_of({"-n", "2", program, window, "fence"});
    EXPECT_TRUE(contains(fenced, "saw 7 from rank 1's MPI_Put (put.c:22), in its fence epoch"));
    EXPECT_TRUE(contains(fenced, "[in fence epoch since "));
    EXPECT_TRUE(contains(report_of({"-n", "2", program, window, "lock"}),
                         "saw 7 from rank 1's MPI_Accumulate (put.c:27), in its shared lock on rank 0"));
  }
}

TEST_F(Blame, ThePropertyOfAllTracesNoticesAWrongWrite) {
  report_of({build_for_simulator("traces/waits.c", folder), "own-write"});
  model::Trace changed = traces::read_trace(trace);
  changed.steps[changed.steps[changed.finding.value().steps.at(0)].sources.at(0).step].written = "3";
  traces::write_trace(changed, trace);
  EXPECT_NE(falsehoods_in(trace), Words());
}

}  // namespace
}  // namespace shmcheck::tests
