// What an address means to the running process.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "shmcheck/model/records/trace.hpp"
#include "shmcheck/sim/run/core/engine.hpp"
#include "shmcheck/sim/space/granules.hpp"

namespace shmcheck::sim {

/// The leading part of an address range that is all one kind of memory.
struct Region {
  /// 0 if the first byte cannot be used, and then `problem` says why.
  std::uint64_t bytes = 0;
  /// The `byte_identity` of the first byte.
  std::uint64_t identity = 0;
  /// Whether another thread could touch the region, so that accesses are checked for races.
  bool is_tracked = false;
  /// The mapping, if the region is shared memory; otherwise null.
  const Mapping* shared = nullptr;
  std::string_view problem;
  /// How Linux would meet the problem. It notices no misuse of the heap.
  enum class Trap : std::uint8_t { None, Unmapped, Protected } trap = Trap::None;
};

/// Looks at no more than `limit` bytes. It does not know whether a shared object is long enough.
Region find_region(std::uint64_t address, std::uint64_t limit, Use use);

inline constexpr std::uint64_t shared_identity_bit = std::uint64_t{1} << 63;
inline bool is_shared_identity(std::uint64_t identity) { return (identity & shared_identity_bit) != 0; }

inline std::uint64_t private_identity(const Process& process, std::uint64_t address) {
  constexpr unsigned address_bits = 47;
  return (std::uint64_t{process.id} << address_bits) | address;
}

inline bool lies_in(std::uint64_t address, std::uint64_t size, std::uint64_t begin, std::uint64_t bytes) {
  return address - begin < bytes && size <= begin + bytes - address;
}

/// A forked child runs on the stack of the thread that forked.
inline Thread& owner_of_stack(std::uint64_t address) {
  Thread& first = engine().thread(running().process->id);
  return first.is_on_stack(address) ? first : engine().thread(layout::slot_of(address));
}

/// `granule_at` for any address in a slot's heap area, of which only the used part has granules.
inline Granule granule_if_used(std::uint64_t address) {
  const ThreadId slot = layout::slot_of(address);
  const bool is_used =
      slot < engine().thread_bound && engine().thread(slot).slot.used_heap().contains(address);
  return is_used ? granule_at(address) : Outside;
}

/// A quick test, which may wrongly say no for bytes that span two granules of the heap.
inline bool is_in_globals_or_own_heap(const Thread& thread, std::uint64_t address, std::uint64_t size) {
  const AddressRange globals = thread.process->globals;
  if (!thread.slot.used_heap().contains(address))
    return lies_in(address, size, globals.begin, globals.end - globals.begin);
  const Granule granule = granule_at(address);
  return granule <= Whole && size <= granule && address % granule_bytes <= granule - size;
}

/// The `byte_identity` if the bytes lie in the globals, or the thread's stack, heap or `near` memory; else 0.
inline std::uint64_t near_identity(const Thread& thread, std::uint64_t address, std::uint64_t size) {
  if (is_in_globals_or_own_heap(thread, address, size) || thread.is_on_stack(address, size))
    return private_identity(*thread.process, address);
  const NearMemory& near = thread.near;
  if (!lies_in(address, size, near.begin, near.bytes) || near.mapping_changes != engine().mapping_changes)
    return 0;
  return near.identity + (address - near.begin);
}

/// Whether the slot is one of the process's threads', or one that it has inherited by `fork`.
bool reaches_slot(const Process& process, ThreadId slot);

const Mapping* find_mapping(const Process& process, std::uint64_t address);

/// For an access that the mapping allows now: whether it does so in every order of the threads.
bool is_surely_allowed(const Mapping& mapping, Use use);

/// Gives the object memory if it has none. The bytes below `end` may be written from now on.
void use_object(SharedObject& object, std::uint64_t end);

std::uint64_t identity_in(const SharedObject& object, std::uint64_t offset);

bool is_in_shared_mapping(std::uint64_t address);

/// Whether the address is mapped, in a process that has made mappings at addresses of its own choice.
inline bool is_chosen_address(const Process& process, std::uint64_t address) {
  return process.has_chosen_addresses && find_mapping(process, address) != nullptr;
}

inline bool is_simulated_address(std::uint64_t address) {
  return layout::is_in_a_slot(address) || is_chosen_address(*running().process, address);
}

inline bool may_be_shared(std::uint64_t address) {
  return is_simulated_address(address) && (running().process->is_threaded || is_in_shared_mapping(address));
}

/// The object, offset and size that a trace shows for these bytes. The variable's name is left empty.
model::Place place_of(std::uint64_t address, std::uint64_t size);

/// Validates an atomic access, which may add a read of its object's size, and returns its `byte_identity`.
std::uint64_t locate_word(std::uint64_t address, std::uint8_t size, Use use);
/// Validates the access again, after other threads have run since `locate_word`. It adds no event.
std::uint64_t relocate_word(std::uint64_t address, std::uint8_t size, Use use);

inline std::uint64_t identity_of_word(std::uint64_t address, std::uint8_t size, Use use) {
  const std::uint64_t identity = (address & (size - 1U)) == 0 ? near_identity(running(), address, size) : 0;
  return identity != 0 ? identity : locate_word(address, size, use);
}

/// Whether an atomic read by the running thread would be a race if it acquired nothing.
bool atomic_read_may_race(std::uint64_t identity, std::uint8_t size);

/// Checks the running thread's latest event, an atomic access, for races.
void check_atomic(std::uint64_t identity, std::uint8_t size, Use use);
/// `check_atomic` while sites are followed. `identity` is that of the word.
void check_part(std::uint64_t identity, const WordPart& part, Use use);

void check_plain(std::uint64_t identity, std::uint64_t bytes, Use use, std::uint32_t note);

/// Checks freeing a small block, which counts as a write. It is never an event.
void check_free(void* block, std::size_t size, std::string_view operation);

/// For an access to the heap of another thread; see memory/allocation_order.cpp.
void check_allocation_order(std::uint64_t address);

/// Checks freeing, unmapping or protecting a region for races with the process's other threads.
void check_removal(std::uint64_t address, const Region& region, std::string_view operation);

/// Whether this stack byte was written by a peer, or atomically, since the running thread's first `events`.
bool is_written_as_shared(std::uint64_t address, std::uint32_t events);

/// All processes' code is mapped in the host, so a call through a peer's function pointer would not fault.
inline void check_own_code(const Thread& thread) {
  const std::uint64_t code = thread.gate.registers.rip;
  if (layout::slot_of(code) != thread.process->home && layout::is_in_a_slot(code)) {
    end_with_finding(model::BugKind::BadAccess, "a call through a function pointer of another process");
  }
}

inline Value read_word(const Target& target) {
  switch (target.size) {
    case 4: return *layout::pointer<std::uint32_t>(target.address);
    case 8: return *layout::pointer<std::uint64_t>(target.address);
    default: break;
  }
  Value value = 0;
  std::memcpy(&value, layout::pointer(target.address), target.size);
  return value;
}

inline void write_word(const Target& target, Value value) {
  switch (target.size) {
    case 4: std::memcpy(layout::pointer(target.address), &value, 4); break;
    case 8: std::memcpy(layout::pointer(target.address), &value, 8); break;
    default: std::memcpy(layout::pointer(target.address), &value, target.size);
  }
}

}  // namespace shmcheck::sim
