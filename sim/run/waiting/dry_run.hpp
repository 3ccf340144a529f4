// Looking ahead to learn whether a loop that keeps changing something ever ends. No state repeats in such a
// loop, so it is followed up to a limit.
#pragma once

#include "shmcheck/sim/run/core/lag.hpp"

namespace shmcheck::sim {

/// The calls after which a loop is taken to wait for a peer, and after which it is taken to hang.
std::uint32_t look_ahead_limit();
std::uint32_t full_look_ahead_limit();

void begin_look_ahead(std::uint32_t limit);
/// Counts a call.
bool has_looked_far_enough();

/// Runs threads on the latest values, in a random and so a fair order, and then the execution again. For a
/// `plan`, they are those that keep working, and the result decides it. With `none` they are all, and the
/// result is in `some_loop_ends`. Returns the first to run.
Thread& begin_joint_dry_run(std::uint32_t limit, EventId plan);
[[noreturn]] void end_joint_dry_run(bool some_loop_ends);

/// Whether the thread takes part in one for a plan.
inline bool keeps_working(const Thread& thread) {
  const bool is_in_call = thread.status == Status::Sleeping ||
                          (thread.status == Status::Waiting && thread.wait.after == Wait::Call);
  return thread.loops.works_long() && thread.slept_ns <= running().slept_ns + longest_lag_ns &&
         (thread.status == Status::Ready || thread.status == Status::Yielding || is_in_call);
}

/// The scheduler of either kind of dry run.
Thread& next_in_dry_run();

}  // namespace shmcheck::sim
