// The memory that a process does not share, and the addresses that several processes use.
#pragma once

#include "shmcheck/sim/run/core/engine.hpp"

namespace shmcheck::sim {

/// Visits the process's private memory, except the stacks and the thread-locals.
template <class Visitor>
void for_each_process_range(const Process& process, Visitor visit) {
  visit(process.globals);
  const std::uint64_t locals = layout::address_of(process.home, layout::process_locals);
  visit(AddressRange{locals, locals + local_bytes(Scope::Process)});
  for (const ThreadId id : process.slots) {
    const Slot& slot = engine().thread(id).slot;
    if (slot.used_heap().begin == slot.used_heap().end) continue;
    visit(slot.used_heap());
    visit(slot.used_granules());
  }
  for (const Mapping& mapping : process.mappings) {
    if (mapping.object == nullptr) visit(mapping.range);
  }
}

/// `parent` is running, and `child` is to start with a copy of its memory.
void share_addresses(Process& parent, Process& child);

/// For a process with relatives: swaps its private memory into place.
void bring_in(Process& process);

/// Lets the running process put `mapping` at its range, or ends the check as unsupported.
void claim_addresses(const Mapping& mapping);

}  // namespace shmcheck::sim
