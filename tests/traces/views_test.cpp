// What the text report and the picture say about each kind of bug.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "examples.hpp"
#include "shmcheck/tests/support/support.hpp"
#include "shmcheck/traces/picture.hpp"
#include "shmcheck/traces/text.hpp"

namespace shmcheck::traces {
namespace {

using examples::Builder;
using model::BugKind;
using model::Order;
using model::StepKind;

std::string text_of(const model::Trace& trace, const std::string& trace_path = "",
                    const std::string& picture_path = "") {
  model::Report report = model::report_of({.executions = 3}, trace);
  report.findings.front().trace = trace_path;
  report.findings.front().picture = picture_path;
  return report_text(report);
}

testing::AssertionResult has(const std::string& text, std::initializer_list<std::string> parts) {
  for (const std::string& part : parts) {
    if (text.find(part) == std::string::npos)
      return testing::AssertionFailure() << "no `" << part << "` in\n" << text;
  }
  return testing::AssertionSuccess();
}

std::ptrdiff_t line_count(const std::string& text) { return std::count(text.begin(), text.end(), '\n'); }

/// Rank 0 writes `data` and raises `flag`; rank 1 sees the flag and reads `data`.
struct Publication {
  Order store = Order::Relaxed;
  Order load = Order::Relaxed;
  /// The line that a fence follows: 1 write, 2 store; 0 puts it first.
  int release_fence_after = -1;
  /// 3 load; 0 puts it first.
  int acquire_fence_after = -1;
};

std::string text_of(const Publication& publication) {
  Builder b("publish.c", 2);
  const auto release_fence = [&](int line) {
    if (publication.release_fence_after == line) b.at(0, 10).fence(Order::Release);
  };
  const auto acquire_fence = [&](int line) {
    if (publication.acquire_fence_after == line) b.at(1, 20).fence(Order::Acquire);
  };
  release_fence(0);
  const auto write = b.at(0, 1).write("data", 1);
  release_fence(1);
  const auto store = b.at(0, 2).store("flag", publication.store, 1);
  release_fence(2);
  acquire_fence(0);
  b.at(1, 3).load("flag", publication.load, 1, store);
  acquire_fence(3);
  return text_of(b.finish(BugKind::DataRace, "", {write, b.at(1, 4).read("data", 1)}));
}

TEST(Race, MatchesTheGoldenReport) {
  EXPECT_EQ(text_of(examples::barrier_race(), "out/barrier.json", "out/barrier.svg"),
            tests::read_file(SHMCHECK_SOURCE_DIR "/tests/traces/golden/race.txt"));
}

TEST(Race, BlamesOnlyTheWeakSide) {
  const std::string weak_store = "the relaxed store is too weak";
  const std::string weak_load = "the relaxed load is too weak";
  EXPECT_TRUE(has(text_of(Publication{}), {weak_store, weak_load}));
  for (const Publication& publication : {Publication{.store = Order::Release}, {.release_fence_after = 1}}) {
    EXPECT_TRUE(has(text_of(publication), {weak_load}));
    EXPECT_FALSE(has(text_of(publication), {weak_store}));
  }
  for (const Publication& publication : {Publication{.load = Order::Acquire}, {.acquire_fence_after = 3}}) {
    EXPECT_TRUE(has(text_of(publication), {weak_store}));
    EXPECT_FALSE(has(text_of(publication), {weak_load}));
  }
}

TEST(Race, FindsAFenceOnTheWrongSide) {
  EXPECT_TRUE(has(text_of({.load = Order::Acquire, .release_fence_after = 2}),
                  {"release fence (publish.c:10) comes too late"}));
  EXPECT_TRUE(has(text_of({.load = Order::Acquire, .release_fence_after = 0}),
                  {"release fence (publish.c:10) comes too early"}));
  EXPECT_TRUE(has(text_of({.store = Order::Release, .acquire_fence_after = 0}),
                  {"acquire fence (publish.c:20) comes too early"}));
}

TEST(Race, DoesNotBlameAnUpdateInAReleaseSequence) {
  Builder b("a.c", 3);
  const auto write = b.at(0, 1).write("data", 1);
  const auto store = b.store("flag", Order::Release, 1);
  const auto update = b.at(1, 2).increment("flag", Order::Relaxed, 1, store);
  b.at(2, 3).load("flag", Order::Relaxed, 2, update);
  const std::string text = text_of(b.finish(BugKind::DataRace, "", {write, b.read("data", 1)}));
  EXPECT_TRUE(has(text, {"the relaxed load is too weak"}));
  EXPECT_FALSE(has(text, {"fetch_add is too weak"}));
}

TEST(Race, SaysWhenTheLanesDoNotCommunicate) {
  Builder b("a.c", 2);
  const auto store = b.at(0, 1).store("flag", Order::Release, 1);
  const auto write = b.at(0, 2).write("data", 1);
  b.at(1, 3).load("flag", Order::Acquire, 1, store);
  EXPECT_TRUE(
      has(text_of(b.finish(BugKind::DataRace, "", {write, b.read("data", 1)})),
          {"no communication from rank 0 to rank 1", "release store to flag (a.c:1), which comes before"}));
}

TEST(Assertion, SaysWhenOneNameLedToTwoObjects) {
  for (const bool opens_again : {false, true}) {
    Builder b("a.c", 2);
    b.at(0, 1).call("shm_open", "(\"/a\", O_CREAT) = 3");
    b.at(1, 2).call("shm_unlink", "(\"/a\") = 0");
    b.at(1, 3).call("shm_open", "(\"/a\", O_CREAT) = 3");
    b.at(0, 4).call("shm_open", opens_again ? "(\"/a\", O_RDWR) = 4" : "(\"/a\", O_RDWR) = -1 EMFILE");
    const std::string text =
        text_of(b.finish(BugKind::Assertion, "", {b.add(StepKind::Failure, "abort", "")}));
    EXPECT_EQ(static_cast<bool>(
                  has(text, {"rank 0's shm_open (a.c:1) and rank 1's shm_open (a.c:3) got different objects",
                             "shm_unlink(\"/a\") = 0"})),
              !opens_again)
        << text;
  }
}

TEST(Hang, NamesTheWaiterAndTheStaleLoad) {
  EXPECT_TRUE(has(text_of(examples::lost_wake_up()),
                  {"rank 1 waits for ever at lost_wake.c:25", "nothing ever wrote s->bell",
                   "load of s->sleepers (lost_wake.c:18) read a stale 0", "it missed rank 1's relaxed store",
                   "rank 0 has ended", "5 set-up steps"}));
}

TEST(Hang, NamesTheLastWriteThatChangedAnything) {
  Builder b("a.c", 2);
  const auto lock = b.at(0, 1).store("lock", Order::Relaxed, 1);
  const auto spin = b.at(1, 2).increment("lock", Order::Acquire, 1, lock);
  b[spin].written = "1";
  b[spin].turns = 9;
  EXPECT_TRUE(has(text_of(b.finish(BugKind::Hang, "", {spin})),
                  {"for lock to change from 1", "last write to it was rank 0's relaxed store to lock (a.c:1)",
                   "(9 times)"}));
}

TEST(Hang, GroupsManyWaitersAndKeepsTheFault) {
  const std::string text = text_of(examples::dead_owner(200));
  EXPECT_TRUE(has(text, {"rank 1, rank 2 and 197 more wait", "held since rank 0's pthread_mutex_lock",
                         "FAULT crash", "not shown: rank 3, rank 4, rank 5, rank 6 and 193 more"}));
  EXPECT_LT(line_count(text), 20);
}

TEST(Assertion, PointsToTheStaleLoad) {
  EXPECT_TRUE(
      has(text_of(examples::store_buffering()),
          {"rank 1's relaxed load of s->flag[0] (store_buffering.c:15) read a stale 0", "STALE: missed 9"}));
}

TEST(Assertion, SaysWhoWroteWhatItRead) {
  Builder b("a.c", 2);
  b.at(0, 1).write("debit", 1);
  b.at(1, 5).read("debit", 1);
  EXPECT_TRUE(has(text_of(b.finish(BugKind::Assertion, "", {b.add(StepKind::Failure, "abort", "")})),
                  {"read of debit (a.c:5) saw 1 from rank 0's write to debit (a.c:1)"}));
}

TEST(Folding, KeepsCallsOnlyWhereTheyBearOnTheBug) {
  EXPECT_TRUE(has(text_of(examples::early_attach()),
                  {"had called ftruncate yet", "O_RDWR) = -1 EEXIST", "mmap(4", "not shown: rank 2"}));
  EXPECT_TRUE(has(text_of(examples::leak()), {"no process unlinked it", "ftruncate(3, 4)", "NEVER REMOVED"}));
  EXPECT_FALSE(has(text_of(examples::leak()), {"PMI_Init"}));
  EXPECT_FALSE(has(text_of(examples::store_buffering()), {"shm_open"}));
}

TEST(Folding, KeepsAHugeTraceSmall) {
  for (const BugKind kind : {BugKind::DataRace, BugKind::Assertion, BugKind::Hang, BugKind::BadAccess}) {
    Builder b("a.c", 32);
    const auto write = b.at(0, 1).write("data", 1);
    std::optional<Builder::Index> last;
    for (int turn = 0; turn < 10'000; ++turn) {
      if (turn % 10 == 0) b.at(0, 9).add(StepKind::Fault, "time-out", "");
      last = b.at(turn % 32, 2).increment("counter", Order::Relaxed, turn, last);
    }
    const model::Trace trace = b.finish(kind, "", {write, b.at(15, 3).read("data", 1)});
    EXPECT_LT(line_count(text_of(trace)), 70) << text_of(trace);
    EXPECT_LT(line_count(to_dot(trace)), 130);
  }
}

TEST(Text, PrintsEveryStepOfAReplay) {
  const model::Trace trace = examples::barrier_race(16);
  const std::string text = execution_text(trace);
  EXPECT_GT(line_count(text), std::ssize(trace.steps));
  EXPECT_TRUE(has(text, {"rank 15  PMI_Init() = 0", "data race on s->slot[1]"}));
}

TEST(Text, SummarisesACheckWithoutABug) {
  const model::Summary summary{.executions = 1,
                               .blocked = 2,
                               .seconds = 0.5,
                               .assumptions = {"rc11"},
                               .unfinished = "out of time",
                               .fault_sites = {{model::Fault::Crash, "store", {}, 3, 1},
                                               {model::Fault::Errors, "mmap", {"a.c", 4}, 3, 0}}};
  EXPECT_EQ(report_text({summary}),
            "no-bug-found: 1 execution (and 2 blocked) in 0.50 s\n"
            "  unfinished: out of time\n"
            "  assumes: rc11\n"
            "  faults: 2 sites reached, 1 fired\n"
            "    never fired: errors in mmap at a.c:4\n");
}

model::Trace trace_with_text(const std::string& text) {
  Builder b(text, 1);
  model::Trace trace =
      b.finish(BugKind::Assertion, text, {b.at(0, 1, text).add(StepKind::Failure, text, text, text)});
  trace.lanes[0] = {text, 0, text};
  return trace;
}

TEST(Text, EscapesControlCharactersButNotAccents) {
  const std::string text = text_of(trace_with_text("é\x1b[2J\xff\r\"\\"), "it's here.json");
  EXPECT_TRUE(
      has(text, {"assertion: é\\x1b[2J\\xff\\r\"\\,", "  | é\\x1b", "shmcheck replay 'it'\\''s here.json'"}));
  EXPECT_EQ(text.find_first_of("\x1b\xff\r"), std::string::npos);
}

TEST(Picture, TellsItsRelationsApart) {
  EXPECT_TRUE(has(to_dot(examples::barrier_race()), {"races with", "and synchronises with", "too weakly",
                                                     "TOO WEAK: does not release", "4 set-up steps"}));
  EXPECT_TRUE(
      has(to_dot(examples::store_buffering()), {"is missed by", "without synchronising", "STALE VALUE"}));
  EXPECT_FALSE(has(to_dot(examples::store_buffering()), {"races with"}));
  EXPECT_TRUE(has(to_dot(examples::barrier_race(16)), {"by way of others", "not shown: rank 2"}));
}

TEST(Picture, KeepsTheProgramsStringsAsText) {
  const tests::TempFolder folder;
  render(trace_with_text("<B>\\N&lt;\"é\n\xff"), folder / "a.svg");
  EXPECT_TRUE(has(tests::read_file(folder / "a.svg"), {">&lt;B&gt;\\N&amp;lt;&quot;é\\n\\xff<"}));
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  for (const std::string& text : {bytes, bytes.substr(90), std::string(), std::string("]"), std::string(" "),
                                  std::string(50'000, '\\'), std::string("\xef\xbf\xbf")}) {
    EXPECT_NO_THROW(render(trace_with_text(text), folder / "a.svg"));
  }
}

TEST(Picture, ComesInTheFormatOfItsExtension) {
  const tests::TempFolder folder;
  model::Trace trace = examples::leak();
  trace.finding.reset();
  for (const auto& [name, start] :
       {std::pair{"a.dot", "digraph"}, {"a.svg", "<?xml"}, {"a.png", "\x89PNG"}}) {
    render(trace, folder / name);
    EXPECT_TRUE(tests::read_file(folder / name).starts_with(start)) << name;
  }
}

std::string complaint_about(const std::string& path) {
  try {
    render(examples::leak(), path);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "drawn";
}

TEST(Picture, SaysWhyItCannotBeDrawn) {
  const tests::TempFolder folder;
  EXPECT_TRUE(has(complaint_about(folder / "a.gif"), {"must end in .dot, .svg, .png or .html"}));
  EXPECT_TRUE(has(complaint_about(folder / "missing/a.svg"), {"cannot write", "No such file"}));
  const char* search_path = std::getenv("PATH");
  ASSERT_NE(search_path, nullptr);
  const std::string original = search_path;
  setenv("PATH", folder.path().c_str(), 1);
  const std::string complaint = complaint_about(folder / "a.svg");
  setenv("PATH", original.c_str(), 1);
  EXPECT_TRUE(has(complaint, {"needs Graphviz"}));
}

}  // namespace
}  // namespace shmcheck::traces
