// Matches the collective calls of a team's members.
#pragma once

#include "shmcheck/sim/models/mpi/call.hpp"

namespace shmcheck::sim::mpi {

/// Null if the call is refused.
Team* find_team(MPI_Comm communicator);

/// Enters the open call in the caller's next round. Except in a fence, all must give the same `argument`.
Round& enter_round(Team& team, int argument = 0);

/// Checks that the members' calls match. The library has waited for all of them to enter.
Round& leave_round();

/// Joins the vector clock of every member's call into the running thread's.
void learn_from_all(const Round& round);

}  // namespace shmcheck::sim::mpi
