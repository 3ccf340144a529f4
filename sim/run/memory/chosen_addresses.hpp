// Mappings at an address that the program chooses, as it does to keep pointers in a segment. All processes
// live in one address space of the host, so those that use an address at once must map the same bytes there.
#pragma once

#include "shmcheck/sim/run/core/thread_state.hpp"

namespace shmcheck::sim {

/// Lets the running process put `mapping` at its range, or ends the check as unsupported.
void claim_addresses(const Mapping& mapping);

}  // namespace shmcheck::sim
