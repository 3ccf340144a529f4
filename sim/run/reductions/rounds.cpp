#include "shmcheck/sim/run/reductions/rounds.hpp"

#include "shmcheck/sim/run/core/events.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"

namespace shmcheck::sim {

bool waits_to_be_last(Round& round, bool is_linked) {
  wait_for_turn();
  if (!run_ghost_choice(!round.is_reserved && !round.lacks_only_one(), is_linked)) return false;
  round.is_reserved = true;
  if (!round.lacks_only_one()) hold_until(round.last_call);
  return true;
}

void count_arrival(Round& round) {
  ++round.arrived;
  if (round.lacks_only_one()) round.last_call.latest = running().last_event;
}

}  // namespace shmcheck::sim
