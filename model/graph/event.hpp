// One node of an execution graph.
#pragma once

#include <cstdint>

#include "shmcheck/model/records/none.hpp"
#include "shmcheck/model/records/order.hpp"

namespace shmcheck::model {

using ThreadId = std::uint32_t;
/// Events are numbered in the order in which they were added to their graph.
using EventId = std::uint32_t;
using LocationId = std::uint32_t;
/// A write's place in its location's coherence order. The initial value is at 0.
using Position = std::uint32_t;
using Value = __uint128_t;

enum class EventKind : std::uint8_t {
  Read,
  Write,
  Fence,
  /// A free decision, such as a fault. Its value is the pick.
  Choice,
  /// How a loop that repeats itself is continued. It follows from the thread's past.
  Loop,
  /// A wait that ends because nothing else can run first. All earlier events justify it.
  Expiry,
};

/// A thread that could run may be slow during this much of another's sleeps, and no more.
inline constexpr std::uint32_t longest_lag_ms = 1000;

/// The value of a `Loop` event.
enum LoopPlan : std::uint32_t {
  /// Look ahead to the loop's end. The engine then replaces this plan by `Skip` or `Endless`.
  Probe,
  /// Let the others run first.
  Yield,
  /// `Skip + n`: the next n calls of a loop that counts add no events, and those of one that works no plans.
  Skip,
  /// It makes a turn only to confirm that it cannot go on.
  Retry = none - 2,
  /// It is made to wait.
  Endless = none - 1,
};

struct Event {
  /// What a write writes, or what a compare-exchange expects.
  Value value = 0;
  ThreadId thread = 0;
  /// Its place in the thread's program order.
  std::uint32_t index = 0;
  LocationId location = none;
  /// The write that a read reads from.
  EventId source = none;
  /// For the write of a read-modify-write: its read.
  EventId paired_read = none;
  /// Of a write; 0 while it has not been placed.
  Position position = 0;
  /// The readers of a write form a list.
  EventId first_reader = none;
  EventId next_reader = none;
  /// The thread's last release fence up to here.
  EventId release_fence = none;
  /// The sleeps and time-outs that lead up to it, along program order and reads-from.
  std::uint32_t slept_ms = 0;
  EventKind kind = EventKind::Fence;
  Order order = Order::Relaxed;
  /// A compare-exchange's `order` is one of these two, depending on what it reads. So is a lock's.
  Order success_order = Order::Relaxed;
  Order failure_order = Order::Relaxed;
  bool compares : 1 = false;
  /// The read of a read-modify-write, even of one that will not write.
  bool exclusive : 1 = false;
  /// An access by the kernel, whose state is never stale.
  bool kernel : 1 = false;
  /// A read that exists only because its write does, as a join's. It can read no other.
  bool awaited : 1 = false;
  /// A read that is made again, in earnest, if it reads `value`. In that case it orders nothing.
  bool peeks : 1 = false;
  /// Part of a reading of the clock. Readings are ordered as `seq_cst` writes are, but release nothing.
  bool clock : 1 = false;
  /// A choice whose pick 1 is a spurious wake-up, or the spurious failure of a weak compare-exchange.
  bool spurious : 1 = false;
  /// See `Graph::frozen_bound`.
  bool freezes : 1 = false;
};

constexpr bool is_read(const Event& event) { return event.kind == EventKind::Read; }
constexpr bool is_write(const Event& event) { return event.kind == EventKind::Write; }
constexpr bool is_access(const Event& event) { return is_read(event) || is_write(event); }
constexpr bool is_spurious(const Event& event) { return event.spurious && event.value != 0; }
/// Whether sleeps make `later` come so long after `earlier` that no thread can be that slow.
constexpr bool is_long_before(const Event& earlier, const Event& later) {
  return later.slept_ms > longest_lag_ms && earlier.slept_ms < later.slept_ms - longest_lag_ms;
}

}  // namespace shmcheck::model
