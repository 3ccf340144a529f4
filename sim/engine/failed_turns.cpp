#include "shmcheck/sim/engine/failed_turns.hpp"

#include "shmcheck/sim/engine/engine.hpp"
#include "shmcheck/sim/load/blind_spots.hpp"

namespace shmcheck::sim {

void FailedTurns::add(StateKey state, model::Value value) {
  if (!sees_everything_) sees_everything_ = is_wholly_instrumented(engine().programs);
  const std::uint64_t key = key_of(state, value);
  if (*sees_everything_) keys_[key % keys_.size()] = key;
}

}  // namespace shmcheck::sim
