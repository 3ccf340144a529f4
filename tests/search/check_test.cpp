// What a check promises beyond its verdict: determinism, short traces, honest budgets and honest replays.
#include "shmcheck/sim/check/check.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <set>

#include "shmcheck/sim/check/all_models.hpp"
#include "shmcheck/sim/models/annotations/annotations.hpp"
#include "shmcheck/sim/run/simulator.hpp"
#include "shmcheck/tests/support/workers.hpp"
#include "shmcheck/traces/dwarf_symbols.hpp"

namespace shmcheck::tests {
namespace {

using model::Report;
using model::Verdict;
using sim::Search;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class Check : public testing::Test {
 protected:
  model::Job job_of(const std::string& source, std::uint32_t ranks,
                    const std::vector<std::string>& flags = {},
                    const std::vector<std::string>& arguments = {}) {
    return {.commands = {{build_for_simulator(source, folder_, flags), arguments, ranks}}};
  }

  Report check(const model::Job& job, const sim::CheckOptions& options) {
    return sim::check(job, options, symbols_);
  }
  Report replay(const model::Trace& trace) { return sim::replay(trace, {}, symbols_); }

 private:
  TempFolder folder_;
  traces::DwarfSymbols symbols_;
};

std::size_t switches_of(const model::Script& script) {
  std::size_t switches = 0;
  for (std::size_t index = 1; index < script.size(); ++index)
    switches += script[index].thread != script[index - 1].thread;
  return switches;
}

TEST_F(Check, TheSameSeedGivesTheSameTraceWhateverTheNumberOfWorkers) {
  model::Job job = job_of("cases/lost_wake.c", 2, {"-DORDER=memory_order_relaxed"});
  for (const Search search : {Search::Random, Search::Pct}) {
    std::set<std::uint64_t> first_failures;
    for (job.seed = 1; job.seed <= 4; ++job.seed) {
      const Report first = check(job, {.search = search, .executions = 50'000, .jobs = 1});
      ASSERT_EQ(first.verdict, Verdict::Bug);
      for (const std::uint32_t workers : {1, 3}) {
        const Report again = check(job, {.search = search, .executions = 50'000, .jobs = workers});
        EXPECT_EQ(again.executions, first.executions);
        EXPECT_TRUE(again.trace == first.trace);
      }
      first_failures.insert(first.executions);
    }
    EXPECT_GT(first_failures.size(), 1U) << "the seed makes no difference";
  }
}

TEST_F(Check, WorkersShareASearchWithoutChangingItsCount) {
  const model::Job job = job_of("cases/counter.c", 1, {"-DTHREADS=4"});
  for (const std::uint32_t workers : {1, 2, 7}) {
    const Report report = check(job, {.search = Search::Exhaustive, .reductions = {}, .jobs = workers});
    EXPECT_EQ(report.verdict, Verdict::Verified);
    EXPECT_EQ(report.executions, 2520U);
  }
}

// A worker's first piece of work can be a way that is known to be blocked, which it counts without a run.
TEST_F(Check, AWorkerCanAskForMarksBeforeItsFirstRun) {
  const model::Job job = job_of("cases/counter.c", 2);
  const sim::Simulator simulator(job, sim::read_programs(job), sim::all_models());
  EXPECT_TRUE(sim::reached_marks().empty());
}

TEST_F(Check, ABudgetOneShortOfTheSearchIsNotVerified) {
  const model::Job job = job_of("cases/ticket_lock.c", 4);
  EXPECT_EQ(check(job, {.search = Search::Exhaustive, .executions = 24, .jobs = 1}).verdict,
            Verdict::Verified);
  const Report report = check(job, {.search = Search::Exhaustive, .executions = 23, .jobs = 1});
  EXPECT_EQ(report.verdict, Verdict::NoBugFound);
  EXPECT_THAT(report.unfinished, HasSubstr("budget"));
}

TEST_F(Check, AnExecutionThatIsCutShortIsNotVerified) {
  model::Job job = job_of("cases/barrier.c", 2, {"-DROUNDS=100"});
  job.limits.events = 200;
  for (const Search search : {Search::Exhaustive, Search::Auto}) {
    const Report report = check(job, {.search = search, .executions = 50, .long_events = 200});
    EXPECT_EQ(report.verdict, Verdict::NoBugFound);
    EXPECT_THAT(report.unfinished, HasSubstr("200 events"));
    EXPECT_THAT(report.assumptions, Contains(HasSubstr("200 events")));
  }
}

TEST_F(Check, AutoGoesBackToSamplingWhenTheSearchCannotEnd) {
  const Report report = check(job_of("cases/counter.c", 12), {.seconds = 1, .reductions = {}});
  EXPECT_EQ(report.verdict, Verdict::NoBugFound);
  EXPECT_EQ(report.unfinished, "");
  EXPECT_THAT(report.assumptions, Contains(HasSubstr("executions were explored")));
}

TEST_F(Check, AWorkerThatDiesSpoilsTheVerdict) {
  bool has_killed = false;
  const auto kill_a_worker = [&](const sim::Progress&) {
    const pid_t worker = oldest_child();
    if (!has_killed && worker > 0) has_killed = kill(worker, SIGKILL) == 0;
  };
  const Report report = check(job_of("cases/counter.c", 8), {.search = Search::Exhaustive,
                                                             .seconds = 60,
                                                             .reductions = {},
                                                             .jobs = 2,
                                                             .on_progress = kill_a_worker});
  ASSERT_TRUE(has_killed);
  EXPECT_EQ(report.verdict, Verdict::NoBugFound);
  EXPECT_THAT(report.unfinished, HasSubstr("died of signal 9"));
}

TEST_F(Check, AnInterruptEndsAnExecutionThatWouldGoOnForLong) {
  std::atomic<bool> stop = false;
  const auto freeze_and_stop = [&](const sim::Progress&) {
    const pid_t worker = oldest_child();
    if (!stop && worker > 0) stop = kill(worker, SIGSTOP) == 0;
  };
  const Report report =
      check(job_of("cases/counter.c", 8),
            {.search = Search::Pct, .seconds = 60, .jobs = 1, .on_progress = freeze_and_stop, .stop = &stop});
  EXPECT_EQ(report.verdict, Verdict::NoBugFound);
  EXPECT_THAT(report.unfinished, HasSubstr("still running"));
}

TEST_F(Check, MemoryDoesNotGrowWithTheNumberOfExecutions) {
  const model::Job job = job_of("cases/counter.c", 8);
  for (const Search search : {Search::Pct, Search::Exhaustive}) {
    std::vector<long> sizes_kib;
    std::atomic<bool> stop = false;
    const auto measure = [&](const sim::Progress& progress) {
      if (progress.executions >= 1'000 + 20'000 * sizes_kib.size())
        sizes_kib.push_back(resident_kib(oldest_child()));
      stop = sizes_kib.size() >= 2;
    };
    check(job, {.search = search,
                .seconds = 120,
                .reductions = {},
                .jobs = 1,
                .on_progress = measure,
                .stop = &stop});
    ASSERT_GE(sizes_kib.size(), 2U);
    EXPECT_GT(sizes_kib[0], 0);
    EXPECT_LT(sizes_kib[1] - sizes_kib[0], 400);
  }
}

TEST_F(Check, OnlyASearchThatCutALoopIsBounded) {
  const auto names_the_bound = Contains(HasSubstr("each of a loop's first 4 turns"));
  model::Job job = job_of("cases/spin_lock.c", 2);
  job.limits.loop_turns = 4;
  const Report whole = check(job, {});
  EXPECT_EQ(whole.verdict, Verdict::Verified);
  EXPECT_THAT(whole.assumptions, Not(names_the_bound));

  job.commands = job_of("cases/spin_lock.c", 2, {"-DBACKOFF"}).commands;
  const Report cut = check(job, {});
  EXPECT_EQ(cut.verdict, Verdict::Bounded);
  EXPECT_THAT(cut.cuts, testing::ElementsAre("a loop was cut after 4 turns"));
  EXPECT_THAT(cut.assumptions, names_the_bound);
}

TEST_F(Check, TheBoundDeepensWhileTheBudgetLasts) {
  const model::Job job = job_of("waiting/counted_polls.c", 1);
  const Report shallow = check(job, {.search = Search::Exhaustive, .executions = 20, .jobs = 1});
  const Report deep = check(job, {.search = Search::Exhaustive, .executions = 100, .jobs = 1});
  EXPECT_EQ(shallow.verdict, Verdict::Bounded);
  EXPECT_THAT(shallow.cuts, testing::ElementsAre("a loop was cut after 8 turns"));
  EXPECT_THAT(deep.cuts, testing::ElementsAre("a loop was cut after 32 turns"));
  EXPECT_EQ(deep.unfinished, "");
}

TEST_F(Check, ALivelockIsNamed) {
  const Report report = check(job_of("waiting/kinds.c", 1, {}, {"opposite-orders"}), {});
  ASSERT_EQ(report.verdict, Verdict::Bug);
  EXPECT_THAT(report.findings.front().message, testing::StartsWith("livelock"));
}

TEST_F(Check, ARaceIsShrunkToTwoRanksAndCitesBothLines) {
  const Report report =
      check(job_of("cases/ticket_lock.c", 1, {"-DTHREADS=8", "-DACQUIRE=memory_order_relaxed"}),
            {.search = Search::Random});
  ASSERT_EQ(report.verdict, Verdict::Bug);
  const model::Trace& trace = *report.trace;
  EXPECT_LE(switches_of(trace.choices), 3U);
  ASSERT_EQ(trace.finding->steps.size(), 2U);
  const model::Step& earlier = trace.steps[trace.finding->steps[0]];
  const model::Step& later = trace.steps[trace.finding->steps[1]];
  EXPECT_NE(earlier.lane, later.lane);
  EXPECT_EQ(earlier.kind, model::StepKind::PlainWrite);
  for (const model::Step& step : {earlier, later}) {
    EXPECT_THAT(step.place->name, HasSubstr("guarded"));
    EXPECT_EQ(step.site.function, "rank_main");
  }
}

TEST_F(Check, ReportsWhichFaultSitesWereReachedAndFired) {
  model::Job job = job_of("cases/full_device.c", 1);
  job.faults = {model::Fault::Space};
  const Report report = check(job, {.search = Search::Exhaustive});
  ASSERT_EQ(report.fault_sites.size(), 1U);
  EXPECT_EQ(report.fault_sites[0].site.function, "main");
  EXPECT_EQ(report.fault_sites[0].reached, 2U);
  EXPECT_EQ(report.fault_sites[0].fired, 1U);
}

TEST_F(Check, AReplaySaysWhereItDiverges) {
  model::Trace trace = *check(job_of("cases/store_buffering.c", 2, {"-DCHECK"}), {}).trace;
  EXPECT_TRUE(replay(trace).trace == trace);
  for (model::Choice& choice : trace.choices) choice.pick = 0;
  EXPECT_THAT([&] { replay(trace); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("diverges from the trace at step")));
}

TEST_F(Check, RunsTheMostRanksThatItAllows) {
  const Report report = check(job_of("cases/counter.c", model::max_ranks),
                              {.search = Search::Random, .executions = 3, .jobs = 1});
  EXPECT_EQ(report.verdict, Verdict::NoBugFound);
  EXPECT_EQ(report.executions, 3U);
}

}  // namespace
}  // namespace shmcheck::tests
