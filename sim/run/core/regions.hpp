// What an address means to the running process.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "shmcheck/model/records/trace.hpp"
#include "shmcheck/sim/run/core/engine.hpp"
#include "shmcheck/sim/space/granules.hpp"

namespace shmcheck::sim {

/// The start of a range of addresses, as far as it is one kind of memory.
struct Region {
  /// 0 if the first byte cannot be used, and then `problem` says why.
  std::uint64_t bytes = 0;
  /// The `byte_identity` of the first byte.
  std::uint64_t identity = 0;
  /// Whether another thread could touch it.
  bool is_tracked = false;
  /// Set if other processes could.
  const Mapping* shared = nullptr;
  std::string_view problem;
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

/// It may say no for bytes that span two granules of the heap.
inline bool is_in_globals_or_own_heap(const Thread& thread, std::uint64_t address, std::uint64_t size) {
  const AddressRange globals = thread.process->globals;
  if (!thread.slot.used_heap().contains(address))
    return lies_in(address, size, globals.begin, globals.end - globals.begin);
  const Granule granule = granule_at(address);
  return granule <= Whole && size <= granule && address % granule_bytes <= granule - size;
}

/// A short cut for the globals, the thread's own stack and heap and its `near` memory, all of which can be
/// read and written: the `byte_identity` of `address` if the bytes lie there, or else 0.
inline std::uint64_t near_identity(const Thread& thread, std::uint64_t address, std::uint64_t size) {
  if (is_in_globals_or_own_heap(thread, address, size) || thread.is_on_stack(address, size))
    return private_identity(*thread.process, address);
  const NearMemory& near = thread.near;
  if (!lies_in(address, size, near.begin, near.bytes) || near.mapping_changes != engine().mapping_changes)
    return 0;
  return near.identity + (address - near.begin);
}

const Mapping* find_mapping(const Process& process, std::uint64_t address);

/// Gives the object memory if it has none. The bytes below `end` may be written from now on.
void use_object(SharedObject& object, std::uint64_t end);

std::uint64_t identity_in(const SharedObject& object, std::uint64_t offset);

bool is_in_shared_mapping(std::uint64_t address);

/// Whether the process has a mapping there, and it may be at an address that the process chose.
inline bool is_chosen_address(const Process& process, std::uint64_t address) {
  return process.has_chosen_addresses && find_mapping(process, address) != nullptr;
}

/// False for the host's memory, such as `errno` and the C library's constants.
inline bool is_simulated_address(std::uint64_t address) {
  return layout::is_in_a_slot(address) || is_chosen_address(*running().process, address);
}

/// False for memory that only the running thread can reach.
inline bool may_be_shared(std::uint64_t address) {
  return is_simulated_address(address) && (running().process->is_threaded || is_in_shared_mapping(address));
}

/// The object, offset and size; the name is left empty.
model::Place place_of(std::uint64_t address, std::uint64_t size);

/// Checks that an atomic access is valid, which may take a step, and returns its `byte_identity`.
std::uint64_t locate_word(std::uint64_t address, std::uint8_t size, Use use);
/// The same after `locate_word`, with no step.
std::uint64_t relocate_word(std::uint64_t address, std::uint8_t size, Use use);

inline std::uint64_t identity_of_word(std::uint64_t address, std::uint8_t size, Use use) {
  const std::uint64_t identity = (address & (size - 1U)) == 0 ? near_identity(running(), address, size) : 0;
  return identity != 0 ? identity : locate_word(address, size, use);
}

/// Whether an atomic read by the running thread would be a race if it acquired nothing.
bool atomic_read_may_race(std::uint64_t identity, std::uint8_t size);

/// Checks the running thread's latest event, an atomic access, for races.
void check_atomic(std::uint64_t identity, std::uint8_t size, Use use);

/// Checks a plain access to a valid region for races.
void check_plain(std::uint64_t identity, std::uint64_t bytes, Use use, std::uint32_t note);

/// Checks for races with the process's other threads as memory goes away.
void check_removal(std::uint64_t address, const Region& region, std::string_view operation);

/// Whether this byte of the running thread's stack has been written by another thread, or atomically, since
/// the thread had run only `events` events.
bool is_written_as_shared(std::uint64_t address, std::uint32_t events);

/// Every process's code is really there, so following a peer's function pointer does not fault by itself.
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
