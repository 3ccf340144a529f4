// Accumulates as synchronisation, for locks and flags that programs build from them: each accumulate whose
// value a fetching accumulate may have read happens before that fetch's completion.
#pragma once

#include "shmcheck/sim/models/mpi/state.hpp"

namespace shmcheck::sim::mpi {

void note_accumulate(Part& target, Bytes bytes, const Moment& moment, const TransferPointer& transfer);

/// `fetch` has just completed at its origin, the running thread.
void order_after_accumulates(const Transfer& fetch);

}  // namespace shmcheck::sim::mpi
