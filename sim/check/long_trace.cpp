#include "shmcheck/sim/check/long_trace.hpp"

#include "shmcheck/sim/search/long_sampler.hpp"

namespace shmcheck::sim {

model::Trace record_long(Simulator& simulator, const model::Job& job, const LongExecution& execution,
                         model::Symbols& symbols, bool trap_at_failure) {
  LongSampler sampler(job, execution.number);
  model::Trace trace = simulator.record_long(sampler, execution.ending, symbols, trap_at_failure);
  trace.long_execution = execution.number;
  return trace;
}

LongExecution find_ending(Simulator& simulator, const model::Job& job, std::uint64_t number) {
  LongSampler sampler(job, number);
  do simulator.run(sampler);
  while (simulator.adopt_missed_premises());
  return {number, simulator.long_ending()};
}

}  // namespace shmcheck::sim
