// Which receive gets which message, what that orders, and what the two must agree on.
#pragma once

#include "shmcheck/sim/models/mpi/call.hpp"

namespace shmcheck::sim::mpi {

/// `wanted` is that of a receive or a probe of the rank that the message goes to.
bool accepts(const Envelope& wanted, const Message& message);

/// The message to the caller that a status stands for.
const std::shared_ptr<Message>& find_message(const Team& team, const MPI_Status& status);

/// The receive of one of the caller's messages or, if that is not known yet, the first that can be. Null if
/// none can.
const Receive* earliest_receive(const Message& message);

void finish_send(const std::shared_ptr<Message>& message);
/// Orders the matched send before the running thread.
void finish_receive(const std::shared_ptr<Receive>& receive, const MPI_Status& status);
/// The receive will take no message.
void withdraw(const std::shared_ptr<Receive>& receive);

/// For `MPI_Finalize`: ends the execution if a message to the caller has not been received.
void check_all_are_received();

}  // namespace shmcheck::sim::mpi
