// The simulated kernel against the real one: the same calls must give the same results and errors.
#include <gtest/gtest.h>
#include <linux/securebits.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <optional>
#include <set>
#include <sstream>

#include "shmcheck/sim/check/check.hpp"
#include "shmcheck/tests/kernel/calls.hpp"
#include "shmcheck/tests/kernel/property.hpp"
#include "shmcheck/tests/support/support.hpp"
#include "shmcheck/traces/dwarf_symbols.hpp"

namespace shmcheck::tests {
namespace {

constexpr int output_unexpected = 3;

class TwoKernels {
 public:
  explicit TwoKernels(const char* source = "files/interpreter.c")
      : simulated_(build_for_simulator(source, folder_)) {
    // Programs that root starts from here on get no capabilities, so that permissions apply to them.
    EXPECT_TRUE(geteuid() != 0 || prctl(PR_SET_SECUREBITS, SECBIT_NOROOT) == 0);
    const Outcome build = run_shmcheck({"cc", "--native", program_source(source), "-o", native_});
    EXPECT_EQ(build.exit_code, 0) << build;
  }

  std::string real(const std::vector<std::string>& calls) const {
    std::vector<std::string> command = arguments(calls);
    command.insert(command.begin(), native_);
    const Outcome outcome = run(command);
    RC_ASSERT(outcome.exit_code == output_unexpected);
    return outcome.out;
  }

  /// The simulated output, unless it is `expected`. Only a failing run has a trace, and that is slow to
  /// shrink.
  std::optional<std::string> deviation(const std::vector<std::string>& calls, const std::string& expected) {
    const model::Job job{.commands = {{.program = simulated_, .arguments = arguments(calls)}},
                         .environment = {"EXPECTED=" + expected}};
    const model::Report report =
        sim::check(job, {.search = sim::Search::Random, .executions = 1, .jobs = 1}, symbols_);
    if (!report.trace) {
      if (report.executions == 1) return std::nullopt;
      return "no execution was completed";
    }
    const model::Finding& finding = *report.trace->finding;
    return finding.kind == model::BugKind::ExitStatus ? report.trace->lanes[0].output : finding.message;
  }

 private:
  std::vector<std::string> arguments(std::vector<std::string> calls) const {
    const std::string pid = std::to_string(getpid());
    const std::string unique = folder_.path().substr(folder_.path().rfind('/') + 1);
    calls.insert(calls.begin(),
                 {unique + "-" + pid, folder_.path(), std::to_string(0x5c000000 + getpid() * 8)});
    return calls;
  }

  TempFolder folder_;
  std::string native_ = folder_ / "native";
  std::string simulated_;
  traces::DwarfSymbols symbols_;
};

/// Adds `CALL ok` or `CALL ERROR` for each line of the interpreter's output.
void note_outcomes(const std::string& output, std::set<std::string>& outcomes) {
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    std::string result;
    std::istringstream(line.substr(line.find(':') + 1)) >> result;
    outcomes.insert(line.substr(0, line.find_first_of(" :")) + " " + result);
  }
}

/// Returns the outcomes that the calls had.
std::set<std::string> compare(TwoKernels& kernels, const rc::Gen<std::vector<std::string>>& sequences,
                              int runs) {
  std::set<std::string> outcomes;
  const auto property = [&] {
    const std::vector<std::string> calls = *sequences;
    const std::string real = kernels.real(calls);
    if (const auto simulated = kernels.deviation(calls, real))
      RC_FAIL("Linux:\n" + real + "\nsimulated:\n" + *simulated);
    note_outcomes(real, outcomes);
  };
  expect_to_hold(property, {.seed = 1, .maxSuccess = runs, .maxSize = 300});
  return outcomes;
}

int runs_of_each_kind() {
  const char* wanted = std::getenv("SHMCHECK_KERNEL_RUNS");
  return wanted != nullptr ? std::stoi(wanted) : 60;
}

TEST(Kernel, TcpGivesTheSameResultsAsOnLinux) {
  TwoKernels kernels("system/tcp_interpreter.c");
  const std::set<std::string> outcomes = compare(kernels, call_sequences(Calls::Tcp), runs_of_each_kind());
  for (const char* outcome : {"accept ok", "bind EADDRINUSE", "connect EINPROGRESS", "recv ok",
                              "recv ECONNRESET", "recv ECONNREFUSED", "send ok", "send EPIPE", "shutdown ok"})
    EXPECT_TRUE(outcomes.contains(outcome)) << outcome;
}

TEST(Kernel, PipesFillAsOnLinux) {
  TwoKernels kernels;
  const std::set<std::string> outcomes = compare(kernels, pipe_sequences(), 30);
  EXPECT_TRUE(outcomes.contains("fill EAGAIN") && outcomes.contains("drain ok"));
}

TEST(Kernel, GeneratedCallsGiveTheSameResultsAsOnLinux) {
  TwoKernels kernels;
  ASSERT_EQ(kernels.deviation({"umask 0"}, "a wrong answer"), "umask 0: ok 18\n");
  const std::set<std::string> outcomes = compare(kernels, call_sequences(Calls::Files), 300);

  // Agreement would mean little if the calls had all failed, or had never got in each other's way.
  for (const std::string& name : call_names(Calls::Files))
    EXPECT_TRUE(outcomes.contains(name + " ok")) << name;
  for (const char* refusal : {"shm_open EEXIST", "shm_open EACCES", "open EISDIR", "open ENOTDIR",
                              "rename EXDEV", "rmdir ENOTEMPTY", "flock EAGAIN", "lock EAGAIN", "mmap EACCES",
                              "mprotect EACCES", "read EAGAIN", "write EPIPE", "shmget EEXIST"}) {
    EXPECT_TRUE(outcomes.contains(refusal)) << refusal;
  }
}

TEST(Kernel, SocketsEpollAndSignalsGiveTheSameResultsAsOnLinux) {
  TwoKernels kernels("system/interpreter.c");
  std::set<std::string> outcomes;
  for (const Calls kind : {Calls::Streams, Calls::Packets, Calls::Datagrams, Calls::Epoll, Calls::Signals})
    outcomes.merge(compare(kernels, call_sequences(kind), runs_of_each_kind()));

  for (const Calls kind : {Calls::Streams, Calls::Epoll, Calls::Signals}) {
    for (const std::string& name : call_names(kind)) EXPECT_TRUE(outcomes.contains(name + " ok")) << name;
  }
  for (const char* outcome :
       {"bind EADDRINUSE", "connect ECONNREFUSED", "connect EAGAIN", "connect EPROTOTYPE", "sendmsg EPIPE",
        "recvmsg ECONNRESET", "epoll_ctl EEXIST", "sigtimedwait EAGAIN", "sigprocmask [10"}) {
    EXPECT_TRUE(outcomes.contains(outcome)) << outcome;
  }
}

}  // namespace
}  // namespace shmcheck::tests
