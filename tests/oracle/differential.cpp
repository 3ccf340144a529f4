// An optimisation may change which runs are made, but not what they find.
#include "shmcheck/tests/oracle/differential.hpp"

#include <stdexcept>

namespace shmcheck::oracle {
namespace {

struct Switch {
  std::string_view name;
  bool sim::Optimisations::*member;
  /// The others only make runs shorter.
  bool saves_runs = false;
};

constexpr Switch switches[] = {
    {"waiters_last", &sim::Optimisations::waiters_last, true},
    {"stale_waits", &sim::Optimisations::stale_waits, true},
    {"missed_writes", &sim::Optimisations::missed_writes, true},
    {"known_failed_turns", &sim::Optimisations::known_failed_turns},
    {"checkpoints", &sim::Optimisations::checkpoints},
};
static_assert(sizeof(sim::Optimisations) == std::size(switches), "each optimisation needs a line above");

std::string verdict_of(const Runs& runs) {
  if (!runs.bugs.empty()) return "bug";
  return runs.cuts.reasons().empty() ? "verified" : "bounded";
}

}  // namespace

void demand_the_same_results(const Runs& optimised, const Runs& plain) {
  // Past the bound an execution goes its first way, which depends on the schedule.
  const bool is_cut_short = verdict_of(plain) != "verified" && verdict_of(optimised) != "verified";
  if (verdict_of(plain) != verdict_of(optimised) && !is_cut_short)
    throw std::runtime_error("has another verdict: " + verdict_of(plain) + " for " + verdict_of(optimised));
  if (!optimised.is_exact() || !plain.is_exact()) return;
  if (optimised.endings != plain.endings) throw std::runtime_error("finds other final states");
}

void demand_the_same(const Runs& optimised, const Runs& plain) {
  demand_the_same_results(optimised, plain);
  if (optimised.is_exact() && plain.is_exact() && optimised.graphs != plain.graphs) {
    throw std::runtime_error("finds other graphs: " + std::to_string(plain.graphs.size()) + " for " +
                             std::to_string(optimised.graphs.size()));
  }
}

States switch_each_optimisation_off(const Simulation& simulation, std::uint32_t turn_bound,
                                    std::uint64_t most_runs) {
  constexpr std::uint64_t most_gain = 20;
  const Runs optimised = simulation.search(turn_bound, most_runs);
  if (optimised.end == Runs::End::OverBudget) return {{too_large, true}};
  States states{{"equal graphs", optimised.is_exact()}};
  for (const auto& [name, member, saves_runs] : switches) {
    sim::Optimisations others;
    others.*member = false;
    try {
      const Runs plain = simulation.search(turn_bound, most_gain * most_runs, others);
      if (plain.end == Runs::End::OverBudget) return {{too_large, true}};
      demand_the_same(optimised, plain);
      if (saves_runs) states["runs saved by " + std::string(name)] = plain.count > optimised.count;
    } catch (const std::runtime_error& error) {
      throw std::runtime_error("without " + std::string(name) + ", the search " + error.what());
    }
  }
  try {
    const Runs reduced = simulation.search(turn_bound, most_gain * most_runs, {}, model::all_reductions);
    if (reduced.end != Runs::End::OverBudget) demand_the_same_results(reduced, optimised);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("with reductions, the search " + std::string(error.what()));
  }
  return states;
}

}  // namespace shmcheck::oracle
