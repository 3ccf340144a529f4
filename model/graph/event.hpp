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
/// One bit for each byte of a location.
using ByteSet = std::uint16_t;

/// The bits of a value that lie in `bytes`.
constexpr Value bits_of(ByteSet bytes) {
  Value bits = 0;
  for (unsigned byte = 0; byte < sizeof bits; ++byte) bits |= Value{(bytes >> byte & 1U) * 0xff} << 8 * byte;
  return bits;
}

enum class EventKind : std::uint8_t {
  Read,
  Write,
  Fence,
  /// A free decision, such as a fault. Its value is the pick.
  Choice,
  /// A plan for how a repeating loop continues. Its value is a `LoopPlan`.
  Loop,
  /// A wait ends by a time-out or a kill, because nothing else can run first. It freezes the graph.
  Expiry,
  /// Makes what follows depend on the event `source`, for the search alone. It orders no memory.
  Link,
  /// Stands for all the events of its thread that the graph has forgotten.
  Past,
};

/// The most that a runnable thread may lag behind another thread's sleeps; see docs/time.md.
inline constexpr std::uint32_t longest_lag_ms = 1000;

/// The value of a `Loop` event.
enum LoopPlan : std::uint32_t {
  /// Look ahead to the loop's end. The engine then replaces this plan by `Skip` or `Endless`.
  Probe,
  /// Let the other threads run first.
  Yield,
  /// `Skip + n`: a counting loop makes its next n calls without events, a working loop without new plans.
  Skip,
  /// A waiting thread makes one more turn, only to confirm that it cannot leave its loop.
  Retry = none - 2,
  /// The look-ahead did not see the loop end, so the thread is made to wait.
  Endless = none - 1,
};

struct Event {
  /// What a write writes, or what a compare-exchange expects.
  Value value = 0;
  ThreadId thread = 0;
  /// The event's place in its thread's program order.
  std::uint32_t index = 0;
  LocationId location = none;
  /// The write that a read reads from; `none` for the initial value.
  EventId source = none;
  /// For the write of a read-modify-write: its read.
  EventId paired_read = none;
  /// A write's place in coherence order; 0 while the write is unplaced.
  Position position = 0;
  /// The readers of a write form a list.
  EventId first_reader = none;
  EventId next_reader = none;
  /// The thread's latest release fence at or before this event.
  EventId release_fence = none;
  /// Time spent in sleeps and time-outs before this event, along program order and reads-from.
  std::uint32_t slept_ms = 0;
  EventKind kind = EventKind::Fence;
  Order order = Order::Relaxed;
  /// A compare-exchange or a lock takes one of these two as its `order`, depending on the value it reads.
  Order success_order = Order::Relaxed;
  Order failure_order = Order::Relaxed;
  bool compares : 1 = false;
  /// The read of a read-modify-write, even of one that will not write.
  bool exclusive : 1 = false;
  /// An access by the kernel, whose state is never stale.
  bool kernel : 1 = false;
  /// A read that is added only once its write exists, such as a join's. It can read no other write.
  bool awaited : 1 = false;
  /// A read by `peek`: if it reads `value`, it orders nothing, and the model then loads the word again.
  bool peeks : 1 = false;
  /// Part of a reading of the time. Readings are ordered as `seq_cst` writes are, but release nothing.
  bool clock : 1 = false;
  /// A choice whose pick 1 is a spurious wake-up, or the spurious failure of a weak compare-exchange.
  bool spurious : 1 = false;
  /// This event and all earlier ones are frozen; see `Graph::frozen_bound`.
  bool freezes : 1 = false;
  /// The read of a store to part of a location. It fetches the other bytes, and orders nothing.
  bool merges : 1 = false;
  // What a reduction of the search has made of the event; see docs/reductions.md.
  /// The read of an arrival at a barrier. It stays where it was added.
  bool in_place : 1 = false;
  /// An access to a cell of the thread's own, in place of a shared word.
  bool apart : 1 = false;
  /// The program without reductions has no such event.
  bool ghost : 1 = false;
  /// The bytes of the location that the access leaves alone; see word_parts.cpp. A write's value has them
  /// too.
  ByteSet untouched = 0;
};

constexpr bool is_read(const Event& event) { return event.kind == EventKind::Read; }
constexpr bool is_write(const Event& event) { return event.kind == EventKind::Write; }
constexpr bool is_access(const Event& event) { return is_read(event) || is_write(event); }
constexpr ByteSet bytes_of(const Event& access) { return static_cast<ByteSet>(~access.untouched); }
/// Whether a compare-exchange or a peek expects that value of its location.
constexpr bool is_expected(const Event& read, Value value) {
  return (read.untouched == 0 ? value : value & bits_of(bytes_of(read))) == read.value;
}
constexpr bool is_spurious(const Event& event) { return event.spurious && event.value != 0; }
/// Whether sleeps make `later` come so long after `earlier` that no thread can be that slow.
constexpr bool is_long_before(const Event& earlier, const Event& later) {
  return later.slept_ms > longest_lag_ms && earlier.slept_ms < later.slept_ms - longest_lag_ms;
}

}  // namespace shmcheck::model
