// Work that has to wait for the next hook, because a hook runs before the access that it announces.
#pragma once

#include <cstdint>
#include <span>

#include "shmcheck/sim/engine/cells.hpp"
#include "shmcheck/sim/machine/address_range.hpp"

namespace shmcheck::sim {

/// Only the running thread has any: it is settled before another one runs.
struct Deferred {
  enum Work : std::uint8_t { Restore = 1, Store = 2, Fence = 4, Compare = 8, Tear = 16 };

  struct Word {
    std::uintptr_t address = 0;
    std::uint8_t size = 0;
    Value before = 0;
  };

  std::uint8_t work = 0;
  Word stale;
  Word stored;
  AddressRange compared;
  std::uint64_t hash_before = 0;
  Order fence = Order::Relaxed;
  std::byte* torn = nullptr;
  std::span<const std::byte> before_tear;
};

inline Deferred deferred;

/// Puts a stale `value` in memory for the volatile load that follows.
void defer_restore(const Target& target, Value value);
/// Makes an event of the volatile store that follows, once its value is known.
void defer_store(const Target& target);
/// For a fence instruction, which only a signal handler sees.
void defer_fence(Order order);
/// Tells the thread's `Loops` what the plain write that follows changes.
void defer_compare(AddressRange bytes);
/// Kills the process in the middle of the plain write that follows, before it gets to `lost`.
void defer_tear(std::span<std::byte> lost);

void restore_stale_value();
void do_deferred_work();

/// Before a plain read. Its hook may come between a write's hook and the write, as in a copy of a
/// struct, so writes are left pending.
inline void settle_for_read() {
  if ((deferred.work & Deferred::Restore) != 0) restore_stale_value();
  if ((deferred.work & Deferred::Fence) != 0) do_deferred_work();
}

/// Before anything else.
inline void settle() {
  if (deferred.work != 0) do_deferred_work();
}

}  // namespace shmcheck::sim
