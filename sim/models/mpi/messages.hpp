// How a send or a receive begins, in its own call or in one that starts its request.
#pragma once

#include "shmcheck/sim/models/mpi/call.hpp"

namespace shmcheck::sim::mpi {

/// Only a status tells which message was received, so replace MPI_STATUS_IGNORE at argument `position`.
void require_statuses(std::size_t position, std::size_t count);
const MPI_Status* statuses_at(std::size_t position);

/// Begins the send or receive as part of the open call.
void begin_message(const Plan& plan);

}  // namespace shmcheck::sim::mpi
