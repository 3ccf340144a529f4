// All that is found must be in `Expected::may`. What is in `Expected::must` may be missed only past a cut.
#include "shmcheck/tests/oracle/loop_comparison.hpp"

#include "shmcheck/model/records/spelling.hpp"

#include <algorithm>
#include <stdexcept>

namespace shmcheck::oracle::loops {
namespace {

constexpr std::uint64_t most_runs = 4000;
constexpr std::uint64_t samples = 3;
constexpr std::uint32_t first_bound = 2;
/// Above every number that a program can compare a counter with.
constexpr std::uint32_t last_bound = 32;
static_assert(last_bound > FailTarget);

[[noreturn]] void fail(const std::string& what) { throw std::runtime_error(what); }

Verdict verdict_of(const Bug& bug) {
  if (bug.finding.kind != model::BugKind::Hang) return Verdict::Assertion;
  return bug.finding.message.find("livelock") == std::string::npos ? Verdict::Hang : Verdict::Livelock;
}

/// The oracle's locks have no sleepers that a death could strand. tests/kernel holds those hangs against
/// Linux.
bool blames_killed_process(const model::Trace& trace) {
  return std::ranges::any_of(trace.finding->steps, [&](std::uint32_t step) {
    return trace.steps[step].detail.find("that was killed") != std::string::npos;
  });
}

void demand_real(const Bug& bug, const Outcomes& may, const Simulation& simulation) {
  const std::string& message = bug.finding.message;
  if (bug.finding.kind == model::BugKind::Hang) {
    // Threads that retry without any hope may be called either.
    if (may.hangs.contains(bug.marks)) return;
    if (verdict_of(bug) == Verdict::Livelock && may.livelocks.contains(bug.marks)) return;
    if (blames_killed_process(simulation.replay(bug))) return;
    fail("reports an impossible hang: " + message + ", with [" + bug.marks + "] ended");
  }
  const auto is_named = [&](const std::string& failure) {
    return message.find(failure) != std::string::npos;
  };
  if (bug.finding.kind != model::BugKind::Assertion || std::ranges::none_of(may.failures, is_named))
    fail("reports an impossible bug: " + message);
}

/// A crash that others cannot notice need not be explored, so a process that ends stands for one that does
/// not.
std::set<Ending> with_any_one_crashed(std::set<Ending> endings) {
  constexpr std::size_t mark_length = std::string_view("0a0 ").size();
  for (const Ending& ending : std::set(endings)) {
    for (std::size_t start = 0; start < ending.size(); start += mark_length)
      endings.insert(Ending(ending).erase(start, mark_length));
  }
  return endings;
}

void demand_real(const Runs& runs, const Outcomes& may, const Simulation& simulation) {
  for (const Ending& ending : runs.endings) {
    // Marks are no events, so a process that dies between a release and its wake-up may have made its mark.
    const std::set<Ending> readings =
        runs.crash_endings.contains(ending) ? with_any_one_crashed({ending}) : std::set{ending};
    if (std::ranges::none_of(readings, [&](const Ending& each) { return may.complete.contains(each); }))
      fail("finds an impossible final state: " + ending);
  }
  for (const Bug& bug : runs.bugs) {
    // A counter that is always reset is a fair run without end, even if a rare schedule gets past it.
    if (!simulation.may_not_end() || bug.finding.message.find("limit of silence") == std::string::npos)
      demand_real(bug, may, simulation);
  }
  if (!runs.bugs.empty()) simulation.replay(runs.bugs.back());
}

void demand_everything(const Program& program, const Runs& runs, const Outcomes& must) {
  if (!must.failures.empty()) fail("misses a failure: " + *must.failures.begin());
  if (runs.bugs.empty() && !must.hangs.empty()) fail("misses a hang: with nothing cut");
  if (runs.bugs.empty() && !must.livelocks.empty()) fail("misses a livelock: with nothing cut");
  const std::set<Ending> seen =
      program.fault == Fault::Crash ? with_any_one_crashed(runs.endings) : runs.endings;
  for (const Ending& ending : must.complete) {
    if (!seen.contains(ending)) fail("misses a final state: " + ending);
  }
}

Verdict search_ever_deeper(const Program& program, const Expected& expected, const Simulation& simulation,
                           std::uint32_t& bound) {
  const Outcomes& must = expected.must;
  const bool must_find_bug = !must.hangs.empty() || !must.failures.empty();
  for (;; bound *= 2) {
    const Runs runs = simulation.search(bound, most_runs);
    demand_real(runs, expected.may, simulation);
    if (runs.is_exact()) demand_everything(program, runs, must);
    if (!runs.bugs.empty()) return verdict_of(runs.bugs.front());
    if (runs.is_exact()) return Verdict::Verified;
    if (runs.end == Runs::End::OverBudget)
      return must_find_bug || bound == first_bound ? Verdict::TooLarge : Verdict::Bounded;
    // No bound gives a proof of a loop without end.
    const bool is_endless = runs.cuts.longest_loop == model::none;
    if (runs.cuts.longest_loop != 0 && bound < (must_find_bug || !is_endless ? last_bound : 2 * first_bound))
      continue;
    if (!must.hangs.empty()) fail("misses a hang: at its last bound");
    // A loop without end has used up any bound by the time that a peer wakes.
    if (!must.failures.empty() && !(is_endless && program.is_timed()))
      fail("misses a failure: at its last bound");
    return Verdict::Bounded;
  }
}

}  // namespace

Simulation simulation_of(const Program& program, const sim::Programs& interpreter, std::uint64_t seed) {
  const auto ranks = static_cast<std::uint32_t>(program.as_processes ? program.threads.size() : 1);
  model::Job job{.commands = {{interpreter.front()->path, program.arguments(), ranks}},
                 .memory_model = simulated(program.model),
                 .leaks = model::LeakPolicy::Never,
                 .seed = seed};
  if (program.fault == Fault::Crash) job.faults = {model::Fault::Crash};
  if (program.fault == Fault::Timeouts) job.faults = {model::Fault::Timeouts};
  return {job, interpreter, program.resets_a_counter()};
}

Verdict compare_search(const Program& program, const Expected& expected, const Simulation& simulation) {
  std::uint32_t bound = first_bound;
  try {
    return search_ever_deeper(program, expected, simulation, bound);
  } catch (const std::runtime_error& error) {
    fail("the search " + std::string(error.what()) + " (bound " + std::to_string(bound) + ")");
  }
}

int compare_samplers(const Expected& expected, const Simulation& simulation) {
  int bugs = 0;
  for (const model::Search sampling :
       {model::Search::Random, model::Search::Pct, model::Search::Places, model::Search::Pos}) {
    try {
      const Runs runs = simulation.sample(sampling, samples);
      demand_real(runs, expected.may, simulation);
      bugs += runs.bugs.empty() ? 0 : 1;
    } catch (const std::runtime_error& error) {
      fail(spelling(sampling) + " sampling " + error.what());
    }
  }
  return bugs;
}

}  // namespace shmcheck::oracle::loops
