// The simulated address space. It is at fixed addresses, so pointers are the same in every run.
//
// Each thread number owns one slot. Whatever a thread allocates comes from its own slot, so the
// addresses that it gets do not depend on how it interleaves with other threads.
#pragma once

#include <cstdint>

#include "shmcheck/model/graph/event.hpp"

namespace shmcheck::sim {

/// Threads are numbered across the job, ranks first; a number is used once per execution.
using model::ThreadId;
inline constexpr std::uint32_t max_threads = 1024;
inline constexpr std::uint64_t page_bytes = 4096;
inline constexpr std::uint64_t max_object_bytes = std::uint64_t{1} << 35;

}  // namespace shmcheck::sim

namespace shmcheck::sim::layout {

inline constexpr std::uint64_t kib = 1024;
inline constexpr std::uint64_t mib = kib * kib;
inline constexpr std::uint64_t gib = kib * mib;

inline constexpr std::uint64_t first_slot = std::uint64_t{1} << 44;
inline constexpr std::uint64_t slot_bytes = 64 * gib;

/// The state of the models; the program cannot reach it.
inline constexpr std::uint64_t arena = first_slot - 128 * gib;
inline constexpr std::uint64_t arena_bytes = 64 * gib;
/// The entry points of modelled imports.
inline constexpr std::uint64_t gates = first_slot - 2 * gib;
inline constexpr std::uint64_t gates_bytes = 256 * kib;
/// Never mapped: the n-th import of a program, if not modelled, is bound to the n-th page here.
inline constexpr std::uint64_t traps = first_slot - gib;

/// A range of offsets within a slot.
struct Area {
  std::uint64_t begin;
  std::uint64_t bytes;

  constexpr std::uint64_t end() const { return begin + bytes; }
  constexpr bool holds(std::uint64_t offset) const { return offset - begin < bytes; }
};

inline constexpr Area image{0, 2 * gib};
inline constexpr Area process_locals{2 * gib, mib};
/// The models' thread-locals, then the program's.
inline constexpr Area thread_locals{process_locals.end(), 256 * mib};
inline constexpr Area stack{3 * gib, 8 * mib};
/// One byte of state for every 16 of the heap.
inline constexpr Area granules{4 * gib, gib};
inline constexpr Area heap{8 * gib, 16 * gib};
inline constexpr Area mappings{24 * gib, 40 * gib};

constexpr std::uint64_t slot_address(ThreadId slot) { return first_slot + slot * slot_bytes; }
constexpr std::uint64_t address_of(ThreadId slot, Area area) { return slot_address(slot) + area.begin; }
constexpr bool is_in_a_slot(std::uint64_t address) { return address - first_slot < max_threads * slot_bytes; }
constexpr ThreadId slot_of(std::uint64_t address) {
  return static_cast<ThreadId>((address - first_slot) / slot_bytes);
}
constexpr std::uint64_t offset_of(std::uint64_t address) { return address % slot_bytes; }

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) {
  return (value + unit - 1) & ~(unit - 1);
}

/// An offset for the slot's stack and heap. Slots are a power of two apart, and would share cache sets.
constexpr std::uint64_t colour(ThreadId slot) { return std::uint64_t{slot % 8} * 448; }
/// Room above the stack: a wide model's gate copies more stack arguments than the caller may have passed.
inline constexpr std::uint64_t stack_slack = 2 * kib;
constexpr std::uint64_t stack_top(ThreadId slot) {
  return slot_address(slot) + stack.end() - stack_slack - colour(slot);
}

template <class T = std::byte>
T* pointer(std::uint64_t address) {
  return reinterpret_cast<T*>(address);
}

inline std::uint64_t address(const volatile void* pointer) {
  return reinterpret_cast<std::uint64_t>(pointer);
}

}  // namespace shmcheck::sim::layout
