#include "shmcheck/sim/run/core/strategy.hpp"

namespace shmcheck::sim {

void Decision::allowed(std::vector<Pick>& picks, Pick limit) const {
  picks.clear();
  if (is_read(graph[event])) return consistency.allowed_reads(graph, event, limit, picks);
  if (is_write(graph[event])) return consistency.allowed_places(graph, event, model::none, limit, picks);
  for (Pick pick = 0; pick < question.choices && pick <= limit; ++pick) picks.push_back(pick);
}

}  // namespace shmcheck::sim
