// Matches the collective calls of a team's members.
#pragma once

#include "shmcheck/sim/models/mpi/call.hpp"

namespace shmcheck::sim::mpi {

/// Null if the call is refused.
Team* find_team(MPI_Comm communicator);

/// Enters the open call in the caller's next round. `entry` has what the members must agree on.
Round& enter_round(Team& team, Round::Entry entry = {});

/// Checks the caller's entry against those of the members that have entered so far.
void check_entries(const Team& team, const Round& round);

/// `check_entries`, for a call in which the library has waited for all members to enter.
Round& leave_round();

/// Joins the vector clock of every member's call into the running thread's.
void learn_from_all(const Round& round);

/// The caller's part in a collective call that moves data is complete.
void finish_collective(const Request& request);

}  // namespace shmcheck::sim::mpi
