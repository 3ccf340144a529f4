// Holds the oracle against published results, and then the simulator against the oracle.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <iostream>
#include <stdexcept>

#include "shmcheck/tests/oracle/comparison.hpp"
#include "shmcheck/tests/oracle/differential.hpp"
#include "shmcheck/tests/oracle/generate.hpp"
#include "shmcheck/tests/oracle/property.hpp"
#include "shmcheck/tests/support/support.hpp"

namespace shmcheck::oracle {
namespace {

/// Larger programs are drawn again: a few of them would take most of the time.
constexpr std::size_t most_graphs = 2000;

class Oracle : public testing::Test {
 protected:
  void compare(const Program& program, const Behaviours& behaviours, std::uint64_t seed) {
    for (const Model model : all_models) {
      try {
        comparison.check(program, model, behaviours[model], seed);
      } catch (const std::runtime_error& error) {
        throw std::runtime_error("under " + std::string(model_names[model]) + ", " + error.what());
      }
    }
  }

  tests::TempFolder folder;
  Comparison comparison{tests::build_for_simulator("oracle/interpreter.c", folder, {"-O1"})};
};

struct Known {
  const char* name;
  const char* program;
  /// Under rc11, tso and sc.
  std::array<std::size_t, all_models.size()> complete;
  std::array<std::size_t, all_models.size()> hangs;
  bool has_race = false;
};

// A litmus test of n communications has 2^n candidates, less one where its cycle is forbidden.
constexpr Known known_programs[] = {
    {"SB", "threads w00010r10000 w10010r00000", {4, 4, 3}},
    {"SB, seq_cst", "threads w05010r15000 w15010r05000", {3, 3, 3}},
    {"SB, seq_cst loads only", "threads w03010r15000 w13010r05000", {4, 4, 3}},
    {"SB, seq_cst fences", "processes w00010f05000r10000 w10010f05000r00000", {3, 3, 3}},
    {"SB, acq_rel fences", "threads w00010f04000r10000 w10010f04000r00000", {4, 4, 3}},
    {"SB, failed compare-exchanges", "threads w00010c20011r10000 w10010c20011r00000", {4, 3, 3}},
    {"MP", "threads w00010w10010 r10000r00000", {4, 3, 3}},
    {"MP, release and acquire", "threads w00010w13010 r12000r00000", {3, 3, 3}},
    {"LB", "threads r00000w10010 r10000w00010", {3, 3, 3}},
    {"2+2W", "threads w03010w13020 w13010w03020", {4, 3, 3}},
    {"IRIW, acquire", "threads w03010 w13010 r02000r12000 r12000r02000", {16, 15, 15}},
    {"IRIW, seq_cst", "processes w05010 w15010 r05000r15000 r15000r05000", {15, 15, 15}},
    {"three increments", "threads a00010 a00010 a00010", {6, 6, 6}},
    {"an update continues a release sequence",
     "threads q00010w03010 a00010 E02002p00000",
     {1, 1, 1},
     {1, 1, 1}},
    {"a store ends a release sequence", "threads q00010w03010w00020 E02002p00000", {2, 1, 1}, {}, true},
    {"a mutex", "processes l00000q00010u00000 l00000q00020u00000 l00000p00000u00000", {6, 6, 6}},
    {"a spin lock that is never released", "threads X02010 X02010w03000", {1, 1, 1}, {1, 1, 1}},
    {"a wake before the store", "threads k00010w00010 s00000", {2, 2, 2}, {1, 1, 1}},
    {"a wake after the store", "processes w00010k00010 s00000", {2, 2, 2}},
    {"MP into a futex wait", "threads w00010w10010 E10001s00000", {1, 1, 1}, {1, 0, 0}},
};

TEST_F(Oracle, BothGiveTheKnownResults) {
  for (const Known& known : known_programs) {
    SCOPED_TRACE(known.name);
    const Program program = parse(known.program);
    const Behaviours behaviours = enumerate(program, most_graphs).value();
    for (const Model model : all_models) {
      SCOPED_TRACE(model_names[model]);
      EXPECT_EQ(behaviours[model].complete.size(), known.complete[model]);
      EXPECT_EQ(behaviours[model].hangs.size(), known.hangs[model]);
      EXPECT_EQ(behaviours[model].has_race, known.has_race);
    }
    EXPECT_NO_THROW(compare(program, behaviours, 0));
  }
}

// Each needs a rule of the search that a few thousand generated programs may not reach.
TEST_F(Oracle, AgreesWithTheSimulatorOnRareShapes) {
  for (const char* line : {
           // A revisit removes the choice of whom to wake.
           "threads r10000s00000 s00000 k00010k00010 w10010",
           // A waiter that has missed one write is revisited by the next.
           "threads E00002 w00010w10010 r10000i00010w00020",
           // A futex wait acquires nothing before it sleeps.
           "threads c00010r00000f25000w10010 r10000s00001 w15010w03010w00020",
           // One that does not sleep is not ordered with the wakes.
           "threads w00000k00010w10010 s00000 k00010r10000X00010",
           // A failed try must not find the mutex in a state that is already past.
           "threads l00010w15010u00000 t00010i00010q10030u00000 c13021t00010i00010p10000u00000",
       }) {
    const Program program = parse(line);
    EXPECT_NO_THROW(compare(program, enumerate(program, most_graphs).value(), 0)) << line;
  }
}

TEST_F(Oracle, NoticesEachKindOfDisagreement) {
  const auto complaint = [&](const char* line, Model model, const auto& falsify) -> std::string {
    const Program program = parse(line);
    Behaviour behaviour = enumerate(program, most_graphs).value()[model];
    falsify(behaviour);
    try {
      comparison.check(program, model, behaviour, 0);
    } catch (const std::runtime_error& error) {
      const std::string text = error.what();
      return text.substr(0, text.find(':'));
    }
    return "none";
  };
  const char* hanging = "threads w00010w00000 E00001";
  EXPECT_EQ(complaint(hanging, Rc11, [](Behaviour&) {}), "none");
  EXPECT_EQ(complaint(hanging, Rc11, [](Behaviour& wrong) { wrong.complete.clear(); }),
            "the search finds an impossible execution");
  EXPECT_EQ(complaint(hanging, Tso, [](Behaviour& wrong) { wrong.complete.insert("another"); }),
            "the search misses an execution");
  EXPECT_EQ(complaint(hanging, Sc, [](Behaviour& wrong) { wrong.hangs.clear(); }),
            "the search finds an impossible hang");
  EXPECT_EQ(complaint(hanging, Rc11, [](Behaviour& wrong) { wrong.hangs.insert("another"); }),
            "the search misses a hang");
  EXPECT_EQ(complaint(hanging, Rc11, [](Behaviour& wrong) { wrong.has_race = true; }),
            "the search misses a race");
  EXPECT_EQ(complaint("threads q00010 p00000", Rc11, [](Behaviour& wrong) { wrong.has_race = false; }),
            "the search reports a race, where there is none");
}

States states_of(const Program& program, const Behaviours& behaviours) {
  const Behaviour& weakest = behaviours[Rc11];
  const bool is_exact = !weakest.has_race;
  return {
      {"rc11 allows more than tso", is_exact && weakest != behaviours[Tso]},
      {"tso allows more than sc", is_exact && behaviours[Tso] != behaviours[Sc]},
      {"a race", weakest.has_race},
      {"plain accesses without a race",
       is_exact && program.uses(Operation::PlainWrite) && program.uses(Operation::PlainRead)},
      {"a hang in some executions only", is_exact && !weakest.hangs.empty() && !weakest.complete.empty()},
      {"a spin loop on an update",
       is_exact && (program.uses(Operation::AwaitExchange) || program.uses(Operation::AwaitCompareExchange))},
      {"a mutex", is_exact && program.uses(Operation::Lock) && program.uses(Operation::Unlock)},
      {"a futex", is_exact && program.uses(Operation::FutexWait) && program.uses(Operation::FutexWake)},
      {"processes", program.as_processes},
  };
}

TEST_F(Oracle, AgreesWithTheSimulatorOnGeneratedPrograms) {
  const int count = program_count(3000);
  ASSERT_NO_FATAL_FAILURE(check_generated(count, [&] {
    const Program program = *programs().as("program");
    const std::uint32_t seed = draw_seed();
    const std::optional<Behaviours> behaviours = enumerate(program, most_graphs);
    if (!behaviours) return States{{too_large, true}};
    compare(program, *behaviours, seed);
    return states_of(program, *behaviours);
  }));
  for (const Model model : all_models) {
    const Compared& compared = comparison.compared(model);
    std::cout << model_names[model] << ": " << compared.searched << " graphs searched, " << compared.split
              << " again in " << compared.parts << " parts, " << compared.sampled << " sampled\n";
    EXPECT_GE(compared.parts, static_cast<std::uint64_t>(count) / 2) << "too few searches were split";
  }
}

TEST(Differential, NoticesOtherVerdictsAndOtherGraphs) {
  const Runs exact{.graphs = {"one", "two"}};
  const Runs cut{.graphs = {"one"}, .cuts = {.noted = {"a loop was cut"}}};
  EXPECT_NO_THROW(demand_the_same(exact, exact));
  EXPECT_NO_THROW(demand_the_same(cut, {.cuts = cut.cuts}));
  EXPECT_THROW(demand_the_same(exact, {.graphs = {"one", "three"}}), std::runtime_error);
  EXPECT_THROW(demand_the_same(exact, cut), std::runtime_error);
  EXPECT_THROW(demand_the_same(exact, {.graphs = exact.graphs, .bugs = {Bug()}}), std::runtime_error);
  EXPECT_THROW(demand_the_same(exact, {.endings = {"another"}, .graphs = exact.graphs}), std::runtime_error);
}

TEST(Differential, FindsTheSameWithoutEachOptimisation) {
  const tests::TempFolder folder;
  const std::string path = tests::build_for_simulator("oracle/interpreter.c", folder, {"-O1"});
  const sim::Programs interpreter = sim::read_programs({.commands = {{path}}});
  check_generated(program_count(1000), [&] {
    const Program program = *programs().as("program");
    const auto memory_model = static_cast<Model>(*rc::gen::element<int>(Rc11, Tso, Sc).as("model"));
    const auto ranks = static_cast<std::uint32_t>(program.as_processes ? program.threads.size() : 1);
    const model::Job job{.commands = {{path, program.arguments(), ranks}},
                         .memory_model = simulated(memory_model)};
    return switch_each_optimisation_off({job, interpreter}, model::none, most_graphs);
  });
}

}  // namespace
}  // namespace shmcheck::oracle
