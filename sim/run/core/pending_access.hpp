// Work that has to wait for the next hook, because a hook runs before the access that it announces.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

#include "shmcheck/sim/api/mappings.hpp"
#include "shmcheck/sim/base/rare.hpp"
#include "shmcheck/sim/run/core/access_sites.hpp"
#include "shmcheck/traces/host/address_range.hpp"

namespace shmcheck::sim {

/// Another content for some of the program's bytes, which an access that is an event reads or replaces.
class OtherBytes {
 public:
  OtherBytes() = default;
  /// Starts as a copy of memory.
  OtherBytes(std::uint64_t first, std::uint64_t bytes);

  void swap_with_memory();
  bool is_as_memory() const { return std::memcmp(data(), layout::pointer(address), size) == 0; }
  Value value_of(const Target& word) const;
  void set(const Target& word, Value value);

  /// Visits the aligned words that the bytes are accessed as.
  template <class Visitor>
  void for_each_word(std::uint8_t largest, Visitor visit) const {
    for (std::uint64_t next = address, end = address + size; next < end;) {
      const std::uint64_t bytes =
          std::min(std::bit_floor(end - next), std::uint64_t{1} << std::countr_zero(next | largest));
      visit(Target(layout::pointer(next), static_cast<std::uint8_t>(bytes)));
      next += bytes;
    }
  }

  std::uint64_t address = 0;
  std::uint64_t size = 0;

 private:
  const std::byte* data() const { return size > few_.size() ? many_ : few_.data(); }
  std::byte* data() { return size > few_.size() ? many_ : few_.data(); }

  std::array<std::byte, sizeof(Value)> few_{};
  /// In the arena.
  std::byte* many_ = nullptr;
};

/// A volatile or refined write. It becomes an event at the next hook, when its value is in memory.
struct PendingStore {
  OtherBytes before;
  AccessSite site = 0;
  bool is_plain = false;
  /// It has stayed pending over the check of a read.
  bool is_held = false;
  /// The return address of the latest hook, at which the write had not been made.
  std::uint64_t code = 0;
};

/// Only the running thread has pending work: it is finished before another thread runs.
struct PendingAccess {
  enum Work : std::uint8_t { Restore = 1, Store = 2, Fence = 4, Compare = 8, Tear = 16 };

  std::uint8_t work = 0;
  /// Memory's own content, while it shows a load's stale values. A call such as `memcmp` has two, oldest
  /// first.
  std::array<OtherBytes, 2> hidden;
  PendingStore store;
  /// `Gate::contacts` and the return address at the end of the latest `check_by_site`.
  std::uint32_t contacts = 0;
  std::uint64_t code = 0;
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
/// Takes back `defer_compare` if the bytes have not changed, so that the write may be still to come.
std::optional<AddressRange> set_unmade_write_aside();
/// Kills the process in the middle of the plain write that follows, before it gets to `lost`.
void defer_tear(std::span<std::byte> lost);

/// Puts back what `PendingAccess::hidden` holds, which then holds the stale values.
void restore_stale_values();
void run_pending_work();

/// Before a plain read. Writes stay pending: a struct copy calls its read hook before the write is made.
inline void finish_pending_before_read() {
  constexpr std::uint8_t copy = PendingAccess::Restore | PendingAccess::Store;
  if (!rarely(pending_access.work != 0)) return;
  if ((pending_access.work & copy) == PendingAccess::Restore) restore_stale_values();
  if ((pending_access.work & (PendingAccess::Restore | PendingAccess::Fence)) != 0) run_pending_work();
}

/// A plain access while sites are followed. It becomes events if its site is refined, or else `check` is
/// called.
void check_by_site(std::uint64_t address, std::uint64_t size, Use use, std::string_view operation,
                   FunctionRef<void()> check);

}  // namespace shmcheck::sim
