// The only part of the tests with loops that drives the simulator.
#include "shmcheck/tests/oracle/simulation.hpp"

#include <algorithm>
#include <stdexcept>

#include "shmcheck/sim/check/all_models.hpp"
#include "shmcheck/sim/models/annotations/annotations.hpp"
#include "shmcheck/sim/run/core/engine.hpp"
#include "shmcheck/sim/run/scripted.hpp"
#include "shmcheck/sim/search/exhaustive.hpp"
#include "shmcheck/sim/search/sampler.hpp"
#include "shmcheck/tests/oracle/projection.hpp"

namespace shmcheck::oracle {
namespace {

/// Confirming a hang is slow, and most programs that have one have many.
constexpr std::size_t most_hangs = 6;
/// A search without end has ever larger graphs. One that ends has its largest after a few steps.
constexpr int most_growths = 300;
/// Of a run. Where runs take much more, the budget allows fewer.
constexpr std::uint64_t usual_effort = 250;
/// The time of a run can grow with the square of its length.
constexpr std::uint32_t most_events = 4000;

/// Enough for a suppression to match.
class OneLine final : public model::Symbols {
 public:
  model::Site site(const model::StoppedThread&) override { return {"interpreter.c", 1}; }
  std::string name(const model::StoppedThread&, std::uint64_t, std::uint64_t) override { return {}; }
};

std::string sorted_marks() {
  const std::span<const std::string_view> marks = sim::reached_marks();
  std::string text;
  for (const std::string_view mark : std::set(marks.begin(), marks.end())) text.append(mark) += ' ';
  return text;
}

/// False if the run has shown a need for refinements, so that all runs must be made again.
bool run_once(sim::Simulator& simulator, sim::Strategy& strategy, Runs& runs) {
  ++runs.count;
  const sim::Outcome outcome = simulator.run(strategy);
  const sim::Premises& missed = simulator.missed_premises();
  sim::Lessons& lessons = simulator.lessons();
  std::set<model::FreedBlocks>& reused = lessons.premises.refinements.reused;
  if (missed.mixes_sizes || missed.reduction_limits != sim::ReductionLimits() ||
      missed.refinements != model::Refinements() || reused != lessons.noticed_frees) {
    reused = lessons.noticed_frees;
    simulator.adopt_missed_premises();
    simulator.take_cuts();
    runs = {.is_refined = true};
    return false;
  }
  if (outcome == sim::Outcome::TooLong) runs.end = Runs::End::OverBudget;
  if (outcome == sim::Outcome::Complete) {
    ++runs.complete;
    const std::string ending = sorted_marks();
    const bool is_new = runs.endings.insert(ending).second;
    if (!sim::fault_fired(model::Fault::Crash))
      runs.crash_endings.erase(ending);
    else if (is_new)
      runs.crash_endings.insert(ending);
    if (!sim::engine().holds_failed_turn) runs.graphs.insert(whole_graph(strategy.graph()));
  }
  if (outcome != sim::Outcome::Finding) return true;
  runs.bugs.push_back(
      {simulator.finding(), simulator.script(), sorted_marks(), simulator.lessons().premises.refinements});
  if (simulator.finding().kind != model::BugKind::Hang || runs.bugs.size() == most_hangs)
    runs.end = Runs::End::AtBug;
  return true;
}

}  // namespace

model::MemoryModel simulated(Model model) {
  constexpr std::array models{model::MemoryModel::Rc11, model::MemoryModel::Tso, model::MemoryModel::Sc};
  return models[model];
}

Simulation::Simulation(model::Job job, sim::Programs interpreter, bool may_not_end)
    : job_(std::move(job)), interpreter_(std::move(interpreter)), may_not_end_(may_not_end) {
  // This also sets how long a loop is followed before it is taken to be endless.
  job_.limits.silence_ms = 1;
  job_.limits.events = may_not_end ? most_events : 200'000;
}

Runs Simulation::search(std::uint32_t turn_bound, std::uint64_t most_runs,
                        const sim::Optimisations& optimisations, model::Reductions reductions) const {
  OneLine symbols;
  sim::Simulator simulator(job_, interpreter_, sim::all_models(), &symbols);
  sim::engine().optimisations = optimisations;
  sim::Exhaustive strategy(job_.memory_model, turn_bound, reductions);
  Runs runs;
  std::uint32_t largest_graph = 0;
  int growths = 0;
  std::uint64_t effort = 0;
  do {
    if (runs.count == most_runs || effort > most_runs * usual_effort || largest_graph > most_events) {
      runs.end = Runs::End::OverBudget;
    } else {
      while (!run_once(simulator, strategy, runs)) strategy.restart();
      effort += simulator.effort();
      if (runs.end == Runs::End::OverBudget && !may_not_end_)
        throw std::runtime_error("has an execution that does not end");
    }
    if (strategy.graph().size() > largest_graph) {
      largest_graph = strategy.graph().size();
      if (++growths > most_growths) throw std::runtime_error("does not end: its executions keep growing");
    }
  } while (runs.end == Runs::End::Finished && strategy.advance());
  runs.cuts = simulator.take_cuts();
  runs.reductions = simulator.used_reductions();
  return runs;
}

Runs Simulation::sample(model::Search sampling, std::uint64_t count) const {
  // An unlucky schedule can keep two loops from ever meeting.
  model::Job job = job_;
  job.limits.events = std::min(job.limits.events, 5 * most_events);
  OneLine symbols;
  sim::Simulator simulator(job, interpreter_, sim::all_models(), &symbols);
  sim::Sampler sampler(job_, sampling);
  Runs runs;
  while (runs.count < count && runs.bugs.empty()) {
    sampler.begin(runs.count);
    run_once(simulator, sampler, runs);
  }
  return runs;
}

model::Trace Simulation::replay(const Bug& bug) const {
  OneLine symbols;
  sim::Simulator simulator(job_, interpreter_, sim::all_models(), &symbols);
  simulator.lessons().premises.refinements = bug.refinements;
  sim::Scripted scripted(bug.script, sim::Scripted::Origin::Execution);
  if (simulator.run(scripted) != sim::Outcome::Finding || simulator.finding().kind != bug.finding.kind)
    throw std::runtime_error("has a script that does not repeat its bug: " + bug.finding.message);
  model::Trace trace = simulator.record(bug.script, bug.finding.kind, symbols);
  if (!trace.finding || trace.finding->kind != bug.finding.kind)
    throw std::runtime_error("has a script whose trace lacks its bug: " + bug.finding.message);
  return trace;
}

}  // namespace shmcheck::oracle
