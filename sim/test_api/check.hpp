// Checks a program from a C++ test, and gives the outcome as data. docs/test-api.md describes it.
//
//   const auto result = shmcheck::check("ring_test", {.ranks = 3, .faults = {shmcheck::Fault::Crash}});
//   EXPECT_EQ(result.verdict, shmcheck::Verdict::Verified) << result;
#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "shmcheck/model/records/spelling.hpp"
#include "shmcheck/model/records/summary.hpp"

// The CMake target defines it as a path.
#ifndef SHMCHECK_COMMAND
#define SHMCHECK_COMMAND "shmcheck"
#endif

namespace shmcheck {

using model::BugKind;
using model::Fault;
using model::LeakPolicy;
using model::MemoryModel;
using model::Search;
using model::Verdict;

/// The options of `shmcheck check`. What is not set has the command's default.
struct JobOptions {
  std::uint32_t ranks = 1;
  std::vector<std::string> arguments{};
  /// `NAME=value` entries.
  std::vector<std::string> environment{};
  /// For real processes, the time after which they are stopped.
  std::optional<double> seconds{};

  // Only the simulator heeds these.
  std::optional<std::uint64_t> seed{};
  std::optional<Search> search{};
  std::optional<std::uint64_t> executions{};
  std::optional<MemoryModel> memory_model{};
  std::vector<Fault> faults{};
  std::optional<std::uint32_t> max_faults{};
  std::optional<LeakPolicy> leaks{};
  std::vector<std::string> keep{};
  std::uint32_t nodes = 1;
  std::optional<std::uint32_t> cpus{};
  std::optional<std::uint32_t> loop_turns{};
  std::optional<std::uint32_t> jobs{};
  /// Where a failing execution goes.
  std::optional<std::string> trace{};

  /// Any others, as words of the command line, such as `-DSLOTS=2` or `--keep-going`.
  std::vector<std::string> flags{};
  std::string command = SHMCHECK_COMMAND;
};

struct RunResult {
  /// Whether the command exited with 0.
  bool passed = false;
  int exit_code = 0;
  /// All that it printed.
  std::string output;
  /// A shell command that does the same again.
  std::string command;
};

struct CheckResult : RunResult, model::Summary {};

/// Explores `program`, which `shmcheck cc` has built, or which is a source file. Any thread may call it.
/// Throws `std::runtime_error` if the check cannot start, such as for a missing program.
CheckResult check(const std::string& program, const JobOptions& options = {});

/// Runs a native build of the program on real processes.
RunResult run(const std::string& program, const JobOptions& options = {});

/// The output, and the command that repeats it.
std::ostream& operator<<(std::ostream& stream, const RunResult& result);

namespace model {
inline std::ostream& operator<<(std::ostream& stream, Verdict verdict) { return stream << spelling(verdict); }
inline std::ostream& operator<<(std::ostream& stream, BugKind kind) { return stream << spelling(kind); }
}  // namespace model

}  // namespace shmcheck
