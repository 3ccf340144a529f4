#include "shmcheck/sim/check/outside_effects.hpp"

#include <stdexcept>

#include "shmcheck/sim/check/all_models.hpp"
#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/run/simulator.hpp"
#include "shmcheck/sim/search/sampler.hpp"

namespace shmcheck::sim {

model::OutsideEffects effects_of_run(const model::Graph& graph) {
  model::OutsideEffects effects = effects_on_files();
  effects.is_sequential &= graph.events_of(1).empty();
  return effects;
}

model::OutsideEffects run_for_effects(model::Job job, model::Symbols& symbols) {
  constexpr std::uint64_t most_tries = 100;
  job.faults.clear();
  Simulator simulator(job, read_programs(job), all_models(), &symbols);
  keep_output_for_effects(true);
  for (std::uint64_t execution = 0; execution < most_tries;) {
    Sampler sampler(job, model::Search::Random);
    sampler.begin(execution);
    const Outcome outcome = simulator.run(sampler);
    if (simulator.adopt_missed_premises()) continue;
    if (outcome == Outcome::Complete || outcome == Outcome::Finding) return effects_of_run(sampler.graph());
    ++execution;
  }
  throw std::runtime_error("no execution came to an end when it was run for its output");
}

}  // namespace shmcheck::sim
