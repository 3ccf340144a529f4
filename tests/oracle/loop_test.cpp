// Holds the simulator against the oracle, and against itself, on programs with loops, time and faults.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>

#include "shmcheck/tests/oracle/differential.hpp"
#include "shmcheck/tests/oracle/known_loops.hpp"
#include "shmcheck/tests/oracle/loop_comparison.hpp"
#include "shmcheck/tests/oracle/loop_generate.hpp"
#include "shmcheck/tests/oracle/property.hpp"
#include "shmcheck/tests/support/support.hpp"

namespace shmcheck::oracle::loops {
namespace {

/// Larger programs are drawn again: a few of them would take most of the time.
constexpr std::size_t most_states = 30'000;
constexpr std::array optimisation_levels{"-O1", "-O0"};

/// The interpreter at each level, since the simulator judges a turn by the machine code's registers and
/// stack.
const sim::Programs& interpreter(std::size_t level) {
  static const std::array<tests::TempFolder, optimisation_levels.size()> folders;
  static std::array<sim::Programs, optimisation_levels.size()> built;
  if (built[level].empty()) {
    built[level] = sim::read_programs(
        {.commands = {{tests::build_for_simulator("oracle/loop_interpreter.c", folders[level],
                                                  {optimisation_levels[level]})}}});
  }
  return built[level];
}

/// Calls `check` with a simulation that the seed picks, and adds to its complaint how to run the same by
/// hand.
template <class Check>
auto with_simulation(const Program& program, std::uint32_t seed, Check check) {
  const std::size_t level = seed % optimisation_levels.size();
  try {
    return check(simulation_of(program, interpreter(level), seed));
  } catch (const std::runtime_error& error) {
    std::string text =
        std::string(error.what()) + "\nloop_interpreter.c at " + optimisation_levels[level] + ", with";
    for (const std::string& argument : program.arguments()) text += " '" + argument + "'";
    throw std::runtime_error(text);
  }
}

States compare(const Program& program, const Expected& expected, std::uint32_t seed) {
  return with_simulation(program, seed, [&](const Simulation& simulation) -> States {
    const Verdict verdict = compare_search(program, expected, simulation);
    const int sampled_bugs = compare_samplers(expected, simulation);
    const Outcomes& must = expected.must;
    const bool only_livelocks =
        !must.livelocks.empty() && expected.may.hangs.empty() && expected.may.failures.empty();
    return {{"verified", verdict == Verdict::Verified},
            {"bounded", verdict == Verdict::Bounded},
            {"an assertion", verdict == Verdict::Assertion},
            {"a hang", verdict == Verdict::Hang},
            {"a hang in some executions only", verdict == Verdict::Hang && !must.complete.empty()},
            {"a livelock and no other bug", only_livelocks},
            {"a livelock and no other bug, reported", only_livelocks && verdict == Verdict::Livelock},
            {"a bug that sampling found", sampled_bugs > 0},
            {too_large, verdict == Verdict::TooLarge}};
  });
}

States differ(const Program& program, std::uint32_t seed) {
  return with_simulation(program, seed, [](const Simulation& simulation) {
    constexpr std::uint32_t turn_bound = 2;
    constexpr std::uint64_t most_runs = 400;
    return switch_each_optimisation_off(simulation, turn_bound, most_runs);
  });
}

/// Which parts of the semantics change what the oracle says of the program.
States what_matters(const Program& program, const Expected& expected) {
  const auto differs = [&](const std::optional<Expected>& other) {
    return other && other->must != expected.must;
  };
  Program without_fault = program;
  without_fault.fault = Fault::None;
  Program interleaved = program;
  interleaved.model = Sc;
  const bool may_be_spurious =
      program.uses(Wait) || program.uses(TimedWait) || program.uses(WeakCompareExchange);
  const auto fault_makes_bug = [&] {
    const std::optional<Expected> other = expect(without_fault, most_states);
    return other && expected.must.has_bug() && !other->must.has_bug();
  };
  const auto time_prevents_bug = [&] {
    const std::optional<Expected> other = expect(program, most_states, Without::Time);
    return other && !expected.may.has_bug() && other->must.has_bug();
  };
  return {{"a bug that needs a crash", program.fault == Fault::Crash && fault_makes_bug()},
          {"a bug that needs a time-out fault", program.fault == Fault::Timeouts && fault_makes_bug()},
          {"a bug that time rules out", program.is_timed() && time_prevents_bug()},
          {"weak memory that matters", program.is_weak() && differs(expect(interleaved, most_states))},
          {"a spurious event that matters",
           may_be_spurious && differs(expect(program, most_states, Without::SpuriousEvents))}};
}

/// `SHMCHECK_ORACLE_LINE` takes the place of the known programs.
TEST(LoopOracle, AgreesWithTheSimulatorOnGivenPrograms) {
  std::vector<const char*> lines(std::begin(rare_loops), std::end(rare_loops));
  for (const KnownLoop& known : known_loops) lines.push_back(known.line);
  if (const char* line = std::getenv("SHMCHECK_ORACLE_LINE")) lines = {line};
  const std::uint32_t seeds = lines.size() == 1 ? 100 : optimisation_levels.size();
  for (const char* line : lines) {
    const Program program = Program::parse(line);
    const Expected expected = expect(program, 10 * most_states).value();
    try {
      for (std::uint32_t seed = 0; seed < seeds; ++seed) {
        ASSERT_FALSE(compare(program, expected, seed).at(too_large)) << line;
        if (seed < optimisation_levels.size()) differ(program, seed);
      }
    } catch (const std::runtime_error& error) {
      ADD_FAILURE() << line << '\n' << error.what();
    }
  }
}

TEST(LoopOracle, NoticesEachKindOfDisagreement) {
  const auto complaint = [](const char* line, const auto& falsify, bool only_samples = false) -> std::string {
    const Program program = Program::parse(line);
    Expected expected = expect(program, most_states).value();
    falsify(expected);
    const Simulation simulation = simulation_of(program, interpreter(1), 0);
    try {
      if (!only_samples) compare_search(program, expected, simulation);
      compare_samplers(expected, simulation);
    } catch (const std::runtime_error& error) {
      const std::string text = error.what();
      return text.substr(0, text.find(':'));
    }
    return "none";
  };
  const char* correct = "threads rc11 none | store x 1 | load x ==0 ->0";
  EXPECT_EQ(complaint(correct, [](Expected&) {}), "none");
  EXPECT_EQ(complaint(correct, [](Expected& wrong) { wrong.may.complete.clear(); }),
            "the search finds an impossible final state");
  EXPECT_EQ(complaint(correct, [](Expected& wrong) { wrong.must.complete.insert("another"); }),
            "the search misses a final state");
  EXPECT_EQ(complaint(correct, [](Expected& wrong) { wrong.must.failures.insert("@0a"); }),
            "the search misses a failure");
  EXPECT_EQ(complaint(correct, [](Expected& wrong) { wrong.must.hangs.insert(""); }),
            "the search misses a hang");
  EXPECT_EQ(complaint(correct, [](Expected& wrong) { wrong.must.livelocks.insert(""); }),
            "the search misses a livelock");

  const char* always_cut = "threads rc11 none | store x 1 | increment own, load x ==0 ->0";
  EXPECT_EQ(complaint(always_cut, [](Expected&) {}), "none");
  EXPECT_EQ(complaint(always_cut, [](Expected& wrong) { wrong.must.hangs.insert(""); }),
            "the search misses a hang");

  const char* hanging = "threads rc11 none | load y | load x ==0 ->0";
  const auto call_it_livelock = [](Expected& wrong) { std::swap(wrong.may.hangs, wrong.may.livelocks); };
  EXPECT_EQ(complaint(hanging, call_it_livelock), "the search reports an impossible hang");
  EXPECT_EQ(complaint(hanging, call_it_livelock, true), "random sampling reports an impossible hang");
  EXPECT_EQ(complaint("threads rc11 none | load y | load x ==0 ->fail",
                      [](Expected& wrong) { wrong.may.failures = {"@0a"}; }),
            "the search reports an impossible bug");
}

TEST(LoopOracle, NoticesAScriptThatDoesNotRepeatItsBug) {
  const Simulation simulation =
      simulation_of(Program::parse("threads rc11 none | store x 1 | load x ==1 ->fail"), interpreter(1), 0);
  Bug bug = simulation.search(2, 100).bugs.at(0);
  EXPECT_NO_THROW(simulation.replay(bug));
  bug.finding.kind = model::BugKind::Hang;
  EXPECT_THROW(simulation.replay(bug), std::runtime_error);
}

TEST(LoopOracle, AgreesWithTheSimulatorOnGeneratedPrograms) {
  check_generated(program_count(1500), [] {
    const Program program = *programs().as("program");
    const std::uint32_t seed = draw_seed();
    const std::optional<Expected> expected = expect(program, most_states);
    if (!expected) return States{{too_large, true}};
    States states = compare(program, *expected, seed);
    states.merge(what_matters(program, *expected));
    return states;
  });
}

TEST(LoopOracle, FindsTheSameWithoutEachOptimisation) {
  check_generated(program_count(600), [] {
    const Program program = *programs().as("program");
    return differ(program, draw_seed());
  });
}

}  // namespace
}  // namespace shmcheck::oracle::loops
