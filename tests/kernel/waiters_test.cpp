// Processes that wait on a shared object and are killed there, on Linux and in the simulator.
#include <gnu/libc-version.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cstring>

#include "shmcheck/sim/check/check.hpp"
#include "shmcheck/tests/kernel/property.hpp"
#include "shmcheck/tests/support/support.hpp"
#include "shmcheck/traces/dwarf_symbols.hpp"

namespace shmcheck::tests {
namespace {

using Steps = std::vector<std::string>;

struct Kind {
  std::string name;
  /// Steps that show what a killed waiter leaves behind, and the last line of their notes on Linux.
  Steps known;
  std::string outcome;
};

/// In the words of tests/programs/files/waiters.c.
rc::Gen<Steps> step_sequences() {
  const auto step = rc::gen::apply(
      [](char worker, char action) {
        return std::string{worker, action};
      },
      rc::gen::elementOf(std::string("012")), rc::gen::elementOf(std::string("012345kk")));
  constexpr std::size_t length = 12;
  return rc::gen::container<Steps>(length, step);
}

class Waiters {
 public:
  Waiters() {
    const Outcome build = run_shmcheck({"cc", "--native", program_source(source), "-o", native_});
    EXPECT_EQ(build.exit_code, 0) << build;
  }

  /// Returns the notes of the real run, which must be among those of the simulated ones.
  std::string compare(const std::string& kind, Steps steps) {
    steps.insert(steps.begin(), kind);
    Steps command = steps;
    command.insert(command.begin(), native_);
    const Outcome real = run(command);
    RC_ASSERT(real.exit_code == 0);
    const model::Job job{.commands = {{.program = simulated_, .arguments = steps}},
                         .environment = {"EXPECTED=" + real.out}};
    const model::Report report = sim::check(job, {.search = sim::Search::Exhaustive, .jobs = 1}, symbols_);
    if (report.trace) RC_FAIL(report.trace->finding->message + " after\n" + real.out);
    const auto has_reached = [&](const char* mark) {
      return std::ranges::count(report.marks, mark, &model::Mark::name) != 0;
    };
    if (!has_reached("same")) RC_FAIL("no simulated execution has\n" + real.out);
    // The simulator leaves open which of two waiters goes first, and whom a signal picks.
    const bool has_one_outcome = kind != "condition" && real.out.find(" 2 waiting") == std::string::npos;
    if (has_one_outcome && has_reached("different"))
      RC_FAIL("a simulated execution differs from\n" + real.out);
    return real.out;
  }

 private:
  static constexpr const char* source = "files/waiters.c";

  TempFolder folder_;
  std::string native_ = folder_ / "native";
  std::string simulated_ = build_for_simulator(source, folder_);
  traces::DwarfSymbols symbols_;
};

TEST(Kernel, KilledWaitersLeaveWhatTheyLeaveOnLinux) {
  const std::vector<Kind> kinds{
      {"mutex", {"01", "11", "1k", "01", "21"}, "21: 2 returns 0 0 waiting\n"},
      {"robust", {"01", "11", "1k", "0k", "21", "21", "10", "20"}, "20: 2 returns 16 0 waiting\n"},
      {"readers_first", {"03", "12", "1k", "03", "23"}, "23: 1 waiting\n"},
      {"readers_first", {"02", "13", "1k", "02", "22"}, "22: 1 waiting\n"},
      {"writers_first", {"03", "13", "1k", "03", "22"}, "22: 1 waiting\n"},
      {"barrier", {"01", "0k", "11", "10"}, "10: 1 waiting\n"},
      {"condition", {"02", "0k", "10", "12", "22", "10"}, "10: 2 waiting\n"},
      {"condition", {"02", "12", "20", "1k", "02", "21"}, "21: 2 waiting\n"},
      {"semaphore", {"03", "0k", "13", "21"}, "21: 1 returns 0 2 returns 0 0 waiting\n"},
      {"futex", {"02", "0k", "12", "21"}, "21: 1 returns 0 2 returns 1 0 waiting\n"},
      {"system_v", {"03", "0k", "10", "12"}, "12: 1 returns 0 0 waiting\n"},
      {"record_lock", {"03", "14", "04", "13"}, "13: 1 returns 35 1 waiting\n"},
      {"record_lock", {"03", "14", "04", "0k", "13"}, "13: 1 returns 0 0 waiting\n"},
  };
  Waiters waiters;
  std::uint64_t seed = 0;
  for (const Kind& kind : kinds) {
    // The model has the condition variable of glibc 2.25 to 2.40, and its findings say so.
    if (kind.name == "condition" && strverscmp(gnu_get_libc_version(), "2.41") >= 0) continue;
    SCOPED_TRACE(kind.name);
    expect_to_hold([&] { RC_ASSERT(waiters.compare(kind.name, kind.known).ends_with(kind.outcome)); },
                   {.maxSuccess = 1});
    bool has_killed_a_waiter = false;
    const auto property = [&] {
      has_killed_a_waiter |=
          waiters.compare(kind.name, *step_sequences()).find("killed") != std::string::npos;
    };
    expect_to_hold(property, {.seed = ++seed, .maxSuccess = 20});
    EXPECT_TRUE(has_killed_a_waiter);
  }
}

}  // namespace
}  // namespace shmcheck::tests
