// Looks ahead to learn whether a loop ends. Its state never repeats, so it is followed up to a limit.
#pragma once

#include "shmcheck/sim/run/core/lag.hpp"

namespace shmcheck::sim {

/// After how many calls a loop is taken to wait for a peer, and (the full limit) to hang.
std::uint32_t look_ahead_limit();
std::uint32_t full_look_ahead_limit();

void begin_look_ahead(std::uint32_t limit);
/// Counts one call, and returns whether the look-ahead has reached a limit.
bool has_looked_far_enough();
/// After that, for a look-ahead that decides a plan.
bool loop_closes_in();

/// Dry-runs threads in a random, and so fair, order; returns the first. With a `plan`, those that
/// `keeps_working` run and decide the plan. With `none`, all run, and the result is `Engine::some_loop_ends`.
Thread& begin_joint_dry_run(std::uint32_t limit, EventId plan);
[[noreturn]] void end_joint_dry_run(bool some_loop_ends);

/// Whether the thread takes part in a joint dry run that decides a plan.
inline bool keeps_working(const Thread& thread) {
  const bool is_in_call = thread.status == Status::Parked ||
                          (thread.status == Status::Waiting && thread.wait.after == Wait::Call);
  return thread.loops.works_long() && thread.slept_ns <= running().slept_ns + longest_lag_ns &&
         (thread.status == Status::Ready || thread.status == Status::Yielding || is_in_call);
}

/// The scheduler of dry runs, both of one thread and joint.
Thread& next_in_dry_run();

}  // namespace shmcheck::sim
