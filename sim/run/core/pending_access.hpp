// Work that has to wait for the next hook, because a hook runs before the access that it announces.
#pragma once

#include <cstdint>
#include <span>

#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/traces/host/address_range.hpp"

namespace shmcheck::sim {

/// Only the running thread has pending work: it is finished before another thread runs.
struct PendingAccess {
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

inline PendingAccess pending_access;

/// Queues a fence from inline assembly, which is caught in a signal handler and cannot become an event there.
void defer_fence(Order order);
/// Once the coming plain write is made, tells the thread's `PlainChanges` what it changed in `bytes`.
void defer_compare(AddressRange bytes);
/// Kills the process in the middle of the plain write that follows, before it gets to `lost`.
void defer_tear(std::span<std::byte> lost);

void restore_stale_value();
void run_pending_work();

/// Before a plain read. Writes stay pending: a struct copy calls its read hook before the write is made.
inline void finish_pending_before_read() {
  if ((pending_access.work & PendingAccess::Restore) != 0) restore_stale_value();
  if ((pending_access.work & PendingAccess::Fence) != 0) run_pending_work();
}

}  // namespace shmcheck::sim
