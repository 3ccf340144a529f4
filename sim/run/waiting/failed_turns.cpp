// Decides when a failed turn can be dropped or remembered without hiding a race.
#include "shmcheck/sim/run/core/failed_turns.hpp"

#include "shmcheck/sim/load/blind_spots.hpp"
#include "shmcheck/sim/run/core/engine.hpp"

namespace shmcheck::sim {

bool may_skip_accesses_after(const Thread& thread, const Event& read) {
  if (thread.checked_at > read.index) return false;
  if (thread.stack_checked_at <= read.index) return true;
  if (thread.shares_stack) return false;
  engine().trusted_stacks.insert(thread.id);
  return true;
}

void FailedTurns::add(StateKey state, Value value) {
  if (!sees_everything_) sees_everything_ = is_wholly_instrumented(engine().programs);
  // That answer does not cover a program that the job executes.
  if (!engine().executed_programs.empty()) return;
  const std::uint64_t key = key_of(state, value);
  if (*sees_everything_ && engine().optimisations.known_failed_turns) keys_[key % keys_.size()] = key;
}

}  // namespace shmcheck::sim
