// Accumulates as synchronisation, as in locks and flags that programs build themselves: once a fetching
// accumulate is complete, it comes after each accumulate whose value it may have seen, and after their pasts.
#pragma once

#include "shmcheck/sim/mpi/state.hpp"

namespace shmcheck::sim::mpi {

void send_signal(Part& target, Bytes bytes, const Moment& moment, const TransferPointer& transfer);

/// `fetch` has just completed at its origin, the running thread.
void receive_signals(const Transfer& fetch);

}  // namespace shmcheck::sim::mpi
