// Each reduction alone, and all together, must give the verdict and the final states of the full search.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "shmcheck/model/records/spelling.hpp"
#include "shmcheck/tests/oracle/differential.hpp"
#include "shmcheck/tests/oracle/reduction_generate.hpp"
#include "shmcheck/tests/support/support.hpp"

namespace shmcheck::oracle {
namespace {

States compare_with_full_search(const ReductionProgram& program, const Simulation& simulation) {
  constexpr std::uint64_t most_runs = 3000;
  const Runs full = simulation.search(model::none, most_runs);
  if (full.end == Runs::End::OverBudget) return {{too_large, true}};
  States states{{"a bug", !full.bugs.empty()},
                {"verified", full.is_exact() && full.bugs.empty()},
                {"a fault", !program.faults.empty()}};
  const auto compare = [&](model::Reductions reductions, const std::string& name) {
    const Runs reduced = simulation.search(model::none, 20 * most_runs, {}, reductions);
    try {
      if (reduced.end == Runs::End::OverBudget) throw std::runtime_error("is far longer");
      demand_the_same_results(reduced, full);
      if (!reduced.bugs.empty()) simulation.replay(reduced.bugs.front());
    } catch (const std::runtime_error& error) {
      RC_FAIL("with " + name + ", the search " + error.what());
    }
    states["executions saved by " + name] = full.bugs.empty() && reduced.complete < full.complete;
    states["a bug found under a reduction"] |= !reduced.bugs.empty() && !reduced.reductions.empty();
  };
  const model::Reductions relevant = program.relevant_reductions();
  for (const model::Reduction reduction : model::all_reductions) {
    if (relevant.has(reduction)) compare({reduction}, spelling(reduction));
  }
  compare(model::all_reductions, "all");
  return states;
}

TEST(Reductions, KeepTheVerdictAndTheFinalStates) {
  const tests::TempFolder folder;
  const tests::TempFolder other_folder;
  const std::array paths{tests::build_for_simulator("oracle/reduction_interpreter.c", folder, {"-O0"}),
                         tests::build_for_simulator("oracle/reduction_interpreter.c", other_folder, {"-O2"})};
  const std::array interpreters{sim::read_programs({.commands = {{paths[0]}}}),
                                sim::read_programs({.commands = {{paths[1]}}})};
  check_generated(program_count(600), [&] {
    const ReductionProgram program = *rc::gen::exec(draw_reduction_program).as("program");
    const std::size_t build = *rc::gen::element(0, 1).as("optimised");
    return compare_with_full_search(program, Simulation(program.job(paths[build]), interpreters[build]));
  });
}

}  // namespace
}  // namespace shmcheck::oracle
