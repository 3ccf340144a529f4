// Trace and report files: their formats are pinned by golden files, and bad input gets one clear line.
#include <gtest/gtest.h>

#include "examples.hpp"
#include "shmcheck/model/records/report.hpp"
#include "shmcheck/model/records/spelling.hpp"
#include "shmcheck/tests/support/support.hpp"
#include "shmcheck/traces/report_file.hpp"
#include "shmcheck/traces/trace_file.hpp"

namespace shmcheck::traces {
namespace {

using model::Order;

const std::string golden = SHMCHECK_SOURCE_DIR "/tests/traces/golden/";

/// Gives every member a value that is not its default.
model::Trace full_trace() {
  examples::Builder b("src/café.c", 2);
  b.at(0, 3, "main").call("shm_open", "(\"/jobs\", O_CREAT) = 3");
  const auto first = b.at(0, 4).store("s->flag", Order::Release, 1);
  const auto second = b.at(0, 5).store("s->flag", Order::Relaxed, 2);
  const auto load = b.at(1, 9).load("s->flag", Order::Acquire, 1, first);
  b[load].missed = second;
  b[load].turns = 7;
  b[b.add(model::StepKind::Failure, "abort", "")].site = {};
  model::Trace trace = b.finish(model::BugKind::Assertion, "bad \xff byte", {load, load + 1});
  trace.job = {.commands = {{"/my programs/server", {"--name", "\xc3("}, 1}, {"client", {""}, 1}},
               .environment = {"LANG=C"},
               .memory_model = model::MemoryModel::Tso,
               .faults = {model::Fault::Crash, model::Fault::Eintr},
               .max_faults = 2,
               .leaks = model::LeakPolicy::Always,
               .keep = {"/queue-*"},
               .nodes = 2,
               .cpus = 4,
               .seed = UINT64_MAX,
               .limits = {10, 20, 30}};
  trace.build_ids = {"5eed", "c0de"};
  trace.choices = {{0, 0}, {1, 2}};
  trace.lanes[1].output = "one\ttwo\n";
  return trace;
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

std::string complaint_about(const std::string& path) {
  try {
    read_trace(path);
  } catch (const std::runtime_error& error) {
    return replaced(error.what(), path, "FILE");
  }
  return "accepted";
}

TEST(TraceFile, MatchesTheGoldenFile) {
  const tests::TempFolder folder;
  write_trace(full_trace(), folder / "trace.json");
  EXPECT_EQ(tests::read_file(folder / "trace.json"), tests::read_file(golden + "trace.json"));
  EXPECT_EQ(read_trace(golden + "trace.json"), full_trace());
}

TEST(TraceFile, ReadsVersion1) {
  model::Trace trace = full_trace();
  trace.version = 1;
  EXPECT_EQ(read_trace(golden + "trace-1.json"), trace);
}

TEST(ReportFile, ReadsOneWithoutTheLaterMembers) {
  const tests::TempFolder folder;
  write_report(parse_report(tests::read_file(golden + "report-1.json"), "report-1.json"), folder / "copy");
  EXPECT_EQ(tests::read_file(folder / "copy"), tests::read_file(golden + "report.json"));
}

TEST(TraceFile, MatchesTheGoldenFileOfAnMpiProgram) {
  examples::Builder b("halo.c", 2);
  const auto lock = b.at(0, 3).call("MPI_Win_lock", "(shared, rank 1)");
  const auto put = b.at(0, 4).call("MPI_Put", "(rank 1, at 0, count 1)");
  const auto unlock = b.at(0, 5).call("MPI_Win_unlock", "(rank 1)");
  const auto post = b.at(1, 7).call("MPI_Win_post", "({0}, 0)");
  b[lock].epoch = {"shared lock on rank 1", unlock};
  b[post].epoch = {"exposure epoch"};
  model::Trace trace =
      b.finish(model::BugKind::RmaRace, "byte 0 of rank 1's window", {put, b.at(1, 8).read("cell", 0)});
  trace.finding->notes = {{"rank 0 writes it with MPI_Put", put}, {"nothing orders the two"}};
  trace.job.strict_rma = true;
  const tests::TempFolder folder;
  write_trace(trace, folder / "trace.json");
  EXPECT_EQ(tests::read_file(folder / "trace.json"), tests::read_file(golden + "mpi-trace.json"));
  EXPECT_EQ(read_trace(golden + "mpi-trace.json"), trace);
}

TEST(TraceFile, KeepsTheMembersThatOnlySomeTracesHave) {
  model::Trace trace = full_trace();
  trace.steps[2].in_epoch = 0;
  trace.steps[3].writers = {2, 1};
  trace.steps[4].writers.emplace();
  trace.finding.value().intervals = {{"push(1)", 1, 0}, {"pop() = 2", 3, 1, 2}};
  trace.job.changed_orders = {
      {{{"/a.c", 4}, "compare_exchange", {Order::SeqCst, Order::Acquire}}, {Order::Release}}};
  const tests::TempFolder folder;
  write_trace(trace, folder / "trace.json");
  EXPECT_EQ(read_trace(folder / "trace.json"), trace);
}

TEST(TraceFile, KeepsAnyBytes) {
  const tests::TempFolder folder;
  model::Trace trace = examples::Builder("a.c", 1).finish(model::BugKind::Hang, "", {});
  trace.finding.reset();
  std::vector<std::string>& arguments = trace.job.commands[0].arguments;
  arguments = {"\xed\xa0\x80", "\xc0\x80", "\xf4\x90\x80\x80", "\xe2\x82", "€😀", "\xef\xbf\xbf"};
  for (int byte = 0; byte < 256; ++byte) arguments.emplace_back(2, static_cast<char>(byte));
  write_trace(trace, folder / "trace.json");
  EXPECT_EQ(read_trace(folder / "trace.json"), trace);
}

TEST(TraceFile, ReadsCrlfAndAByteOrderMark) {
  const tests::TempFolder folder;
  const std::string text =
      "\xef\xbb\xbf" + replaced(tests::read_file(golden + "trace.json"), "\n", "\r\n\r\n");
  EXPECT_EQ(read_trace(folder.write("trace.json", text)), full_trace());
}

TEST(TraceFile, SaysWhyAFileIsNoTrace) {
  const tests::TempFolder folder;
  EXPECT_EQ(complaint_about(folder / "missing"), "cannot read FILE: No such file or directory");
  EXPECT_EQ(complaint_about(folder.path()), "cannot read FILE: Is a directory");
  EXPECT_EQ(complaint_about(folder.write("file", "")), "FILE is empty");
  EXPECT_EQ(complaint_about(folder.write("file", "[1]")), "FILE is not a shmcheck trace");
  EXPECT_EQ(complaint_about(golden + "report.json"), "FILE is not a shmcheck trace");
  EXPECT_EQ(complaint_about(folder.write("file", "\177ELF")),
            "FILE is not a shmcheck trace: invalid JSON at byte 1");
  EXPECT_EQ(complaint_about(folder.write("file", R"({"shmcheck": "trace", "format": 3})")),
            "FILE is a trace of format 3, but this shmcheck reads formats 1 to 2");
}

TEST(TraceFile, NoticesTruncationAtEveryByte) {
  const tests::TempFolder folder;
  const std::string text = tests::read_file(golden + "trace.json");
  for (std::size_t size = 1; size < text.rfind('}'); ++size) {
    ASSERT_EQ(complaint_about(folder.write("file", text.substr(0, size))),
              "FILE is truncated: its JSON ends early")
        << size;
  }
}

TEST(TraceFile, NamesTheValueThatIsWrong) {
  const std::vector<std::array<std::string, 3>> damages{
      {R"("lane":1)", R"("lane":2)", "steps[3].lane is 2, but the trace has 2 lanes"},
      {R"("step":1)", R"("step":5)", "steps[3].sources[0].step is 5, but the trace has 5 steps"},
      {R"("missed":2)", R"("missed":9)", "steps[3].missed is 9, but the trace has 5 steps"},
      {"[3,4]", "[3,5]", "finding.steps[1] is 5, but the trace has 5 steps"},
      {R"("ranks":1)", R"("ranks":0)", "job.commands[0].ranks must be a whole number from 1 to 255"},
      {R"("ranks":1)", R"("ranks":128)", "job.commands must have from 1 to 255 ranks in all"},
      {R"("cpus":4)", R"("cpus":-4)", "job.cpus must be a whole number from 1 to 4294967295"},
      {R"("cpus":4,)", "", "job.cpus is missing"},
      {R"("tso")", R"("arm")", "job.memory_model must be one of rc11, tso, sc, x86"},
      {R"("c328")", R"("c32")", "job.commands[0].arguments[1] must hold pairs of hexadecimal digits"},
      {R"("client")", "7", "job.commands[1].program must be a string"},
      {R"(,"c0de")", "", "build_ids must have one entry for each command"},
      {"[1,2]", "[1]", "choices[1] must be a pair of thread and pick"},
      {"true", "1", "steps[3].sources[0].synchronises must be true or false"},
  };
  const tests::TempFolder folder;
  const std::string text = tests::read_file(golden + "trace.json");
  for (const auto& [from, to, complaint] : damages) {
    EXPECT_EQ(complaint_about(folder.write("file", replaced(text, from, to))),
              "FILE is a damaged trace: " + complaint);
  }
}

TEST(TraceFile, ReportsAFailedWrite) {
  const tests::TempFolder folder;
  EXPECT_THROW(write_trace(full_trace(), folder / "missing/trace.json"), std::runtime_error);
}

TEST(ReportFile, MatchesTheGoldenFile) {
  const tests::TempFolder folder;
  model::Report report =
      model::report_of({.executions = 3,
                        .blocked = 1,
                        .seconds = 0.25,
                        .assumptions = {"memory model tso"},
                        .fault_sites = {{model::Fault::Errors, "mmap", {"job.h", 27, "map"}, 5, 2}}},
                       full_trace());
  report.findings.front().trace = "out/a.json";
  report.findings.front().picture = "out/a.svg";
  write_report(report, folder / "report.json");
  EXPECT_EQ(tests::read_file(folder / "report.json"), tests::read_file(golden + "report.json"));
}

TEST(ReportFile, HasNoKindWithoutABug) {
  const tests::TempFolder folder;
  examples::Builder b("a.c", 1);
  const auto call = b.at(0, 4).call("socket", "");
  write_report(model::report_of({}, b.finish(model::BugKind::Unsupported, "socket", {call})),
               folder / "report.json");
  const std::string text = tests::read_file(folder / "report.json");
  for (const char* part :
       {R"("kind": null)", R"("trace": null)", R"("a.c:4")", R"("verdict": "unsupported")"}) {
    EXPECT_NE(text.find(part), std::string::npos) << part;
  }
}

template <class Enum>
void expect_all_spelt(Enum last) {
  ASSERT_EQ(names_of(last).size(), static_cast<std::size_t>(last) + 1);
  for (const char* name : names_of(last)) EXPECT_EQ(spelling(model::from_spelling<Enum>(name).value()), name);
}

TEST(Spelling, ListsEveryValueInOrder) {
  expect_all_spelt(model::BugKind::NotLinearizable);
  expect_all_spelt(model::Fault::Timeouts);
  expect_all_spelt(model::LeakPolicy::Never);
  expect_all_spelt(model::MemoryModel::X86);
  expect_all_spelt(Order::SeqCst);
  expect_all_spelt(model::StepKind::Failure);
  expect_all_spelt(model::Verdict::Bounded);
}

}  // namespace
}  // namespace shmcheck::traces
