// Tells apart the mappings of one process that show the same bytes. The checks for races know only the bytes,
// but removing a mapping concerns just the accesses that went through it.
#pragma once

#include "shmcheck/model/graph/races.hpp"
#include "shmcheck/sim/run/core/engine.hpp"

namespace shmcheck::sim {

/// The running thread has made this shared mapping.
void note_new_mapping(const Mapping& mapping);
/// A shared mapping has got this protection.
void note_protection(const Mapping& mapping);

/// The running thread, of a threaded process, accesses shared bytes at this `WordAccess::epoch`.
void note_mapping_use(std::uint64_t identity, std::uint32_t epoch);

/// For a peer's access that does not happen before now: false if it surely used other addresses than these.
bool may_have_used(const model::WordAccess& access, AddressRange addresses);

}  // namespace shmcheck::sim
