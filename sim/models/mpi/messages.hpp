// How a receive ends, in its own call or in one that completes its request.
#pragma once

#include "shmcheck/sim/models/mpi/call.hpp"

namespace shmcheck::sim::mpi {

/// Only a status tells which message a receive has got. So if the open call's argument at `position` ignores
/// them, the library is given room for `count`.
void require_statuses(std::size_t position, std::size_t count);
const MPI_Status* statuses_at(std::size_t position);

/// The running thread comes after the send. A probe leaves the message where it is.
void finish_receive(const std::shared_ptr<Receive>& receive, const MPI_Status* status, bool takes_message);

}  // namespace shmcheck::sim::mpi
