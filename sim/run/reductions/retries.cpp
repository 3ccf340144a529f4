// A failed turn of a retry loop may leave a note of what it saw, as a push does in its new node. If the next
// turn is sure to overwrite that note, nothing can depend on it.
//
// The turn has no write that a peer could synchronise with, so a peer that reads the note has a race.
#include "shmcheck/sim/run/core/reductions.hpp"
#include "shmcheck/sim/run/core/regions.hpp"
#include "shmcheck/sim/run/faults/faults.hpp"
#include "shmcheck/sim/run/reductions/results.hpp"

namespace shmcheck::sim {

bool is_failed_retry(model::Events turn, AddressRange written) {
  Engine& state = engine();
  if (judge_turn(*state.graph, turn, false).kind != model::Turn::Kind::Stutter) return false;
  // The survivors of a crash, and the MPI monitor, see a write without synchronising.
  const bool may_be_seen = running().process->is_watched || state.sites.are_followed ||
                           (has_crash_points() && is_in_shared_mapping(written.begin));
  if (!is_in_atomic_load() || may_be_seen || !overwrites_next(written)) return false;
  state.reductions.used.add(Reduction::Retries);
  return true;
}

}  // namespace shmcheck::sim
