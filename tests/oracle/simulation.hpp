// Runs one job in the simulator, by any strategy, and keeps what came of it. Each run has a simulator of its
// own, so that none depends on what another has learnt.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "shmcheck/sim/run/core/optimisations.hpp"
#include "shmcheck/sim/run/simulator.hpp"
#include "shmcheck/tests/oracle/axioms.hpp"

namespace shmcheck::oracle {

model::MemoryModel simulated(Model model);

struct Bug {
  model::Finding finding;
  model::Script script;
  /// The marks that were reached, sorted, each followed by a space.
  std::string marks;
  model::Refinements refinements;
};

struct Runs {
  enum class End : std::uint8_t {
    Finished,
    /// Any bug but a hang leaves writes unmade that others could have read, so the search stops there.
    AtBug,
    OverBudget,
  };

  End end = End::Finished;
  std::uint64_t count = 0;
  std::uint64_t complete = 0;
  /// Of the complete executions: their marks, and the `whole_graph` of those without a failed turn.
  std::set<std::string> endings;
  std::unordered_set<std::string> graphs;
  /// Those of `endings` that only executions with a crash have.
  std::set<std::string> crash_endings;
  std::vector<Bug> bugs;
  sim::Cuts cuts;
  model::Reductions reductions;
  /// The runs had to start again with refinements.
  bool is_refined = false;

  /// Whether a search has been through every execution.
  bool is_exact() const { return end == End::Finished && cuts.reasons().empty(); }
};

class Simulation {
 public:
  /// `interpreter` has been read already, and the job's one command runs it. If the program `may_not_end`, a
  /// very long execution only ends the budget.
  Simulation(model::Job job, sim::Programs interpreter, bool may_not_end = false);

  /// Throws `std::runtime_error` if it does not end.
  Runs search(std::uint32_t turn_bound, std::uint64_t most_runs, const sim::Optimisations& optimisations = {},
              model::Reductions reductions = {}) const;
  Runs sample(model::Search sampling, std::uint64_t count) const;

  bool may_not_end() const { return may_not_end_; }

  /// Throws unless the bug's script gives the same kind of finding, both when it is run and when it is
  /// recorded.
  model::Trace replay(const Bug& bug) const;

 private:
  model::Job job_;
  sim::Programs interpreter_;
  bool may_not_end_;
};

}  // namespace shmcheck::oracle
