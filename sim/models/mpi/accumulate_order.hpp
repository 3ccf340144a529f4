// Accumulates as synchronisation, as in locks and flags that programs build themselves: once a fetching
// accumulate is complete, it comes after each accumulate whose value it may have seen, and after their pasts.
#pragma once

#include "shmcheck/sim/models/mpi/state.hpp"

namespace shmcheck::sim::mpi {

void note_accumulate(Part& target, Bytes bytes, const Moment& moment, const TransferPointer& transfer);

/// `fetch` has just completed at its origin, the running thread.
void order_after_accumulates(const Transfer& fetch);

}  // namespace shmcheck::sim::mpi
