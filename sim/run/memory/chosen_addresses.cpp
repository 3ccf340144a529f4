// Mappings at an address that the program chooses, as it does to keep pointers in a segment. All processes
// live in one address space of the host, so those that use an address at once must map the same bytes there.
#include "shmcheck/sim/run/core/engine.hpp"

#include "shmcheck/sim/run/memory/private_memory.hpp"

namespace shmcheck::sim {
namespace {

bool clashes(const Mapping& one, const Mapping& other) {
  if (one.range.end <= other.range.begin || other.range.end <= one.range.begin) return false;
  return one.object == nullptr || one.object != other.object ||
         one.range.begin - one.offset != other.range.begin - other.offset;
}

}  // namespace

// A slot hands out each address only once, so the program may map over those that it has handed out.
bool can_map_at(const void* address, std::uint64_t length) {
  Engine& state = engine();
  const AddressRange range{layout::address(address), layout::address(address) + length};
  if (range.end < range.begin) return false;
  // Few jobs need the slots from this one on, and programs often choose addresses in their range.
  constexpr ThreadId first_spare_slot = 256;
  if (range.end <= layout::arena || range.begin >= layout::slot_address(first_spare_slot))
    return state.host_memory.reserve(range);
  if (!layout::is_in_a_slot(range.begin) || layout::slot_of(range.begin) >= state.thread_bound) return false;
  const AddressRange used = state.thread(layout::slot_of(range.begin)).slot.used_addresses();
  return used.begin <= range.begin && range.end <= used.end;
}

void claim_addresses(const Mapping& mapping) {
  const Engine& state = engine();
  Process& process = *running().process;
  const void* address = layout::pointer(mapping.range.begin);
  const std::uint64_t length = mapping.range.end - mapping.range.begin;
  if (process.has_relatives) unsupported("a mapping at a chosen address after fork");
  if (!is_mapped(address, length)) {
    if (!can_map_at(address, length))
      unsupported(text("a mapping at {}, which the simulator or its host uses,", address));
    process.has_chosen_addresses = true;
  }
  for (ThreadId id = 0; id < state.thread_bound; ++id) {
    const Thread& thread = state.thread(id);
    if (thread.process != &thread.own_process || thread.process == &process || thread.process->fate.has_ended)
      continue;
    if (std::ranges::any_of(thread.process->mappings,
                            [&](const Mapping& other) { return clashes(mapping, other); }))
      unsupported(text("a mapping at {}, where another process has other memory,", address));
  }
}

}  // namespace shmcheck::sim
