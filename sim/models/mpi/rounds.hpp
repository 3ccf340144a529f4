// Matches the collective calls of a team's members.
#pragma once

#include "shmcheck/sim/models/mpi/call.hpp"

namespace shmcheck::sim::mpi {

/// Null if the call is refused.
Team* find_team(MPI_Comm communicator);

/// The open call is the running member's next collective one. All must give the same `argument`, if they
/// are not in a fence.
Round& enter_round(Team& team, int argument = 0);

/// Checks that the members' calls match. The library has synchronised them all.
Round& leave_round();

/// The running thread comes after each member's call.
void learn_from_all(const Round& round);

}  // namespace shmcheck::sim::mpi
