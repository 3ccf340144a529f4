// How a receive ends, in its own call or in one that completes its request.
#pragma once

#include "shmcheck/sim/models/mpi/call.hpp"

namespace shmcheck::sim::mpi {

/// Only a status tells which message was received, so replace MPI_STATUS_IGNORE at argument `position`.
void require_statuses(std::size_t position, std::size_t count);
const MPI_Status* statuses_at(std::size_t position);

/// Orders the matched send before the running thread. A probe passes false for `takes_message`.
void finish_receive(const std::shared_ptr<Receive>& receive, const MPI_Status* status, bool takes_message);

}  // namespace shmcheck::sim::mpi
