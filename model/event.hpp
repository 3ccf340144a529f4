// One node of an execution graph.
#pragma once

#include <cstdint>
#include <limits>

#include "shmcheck/model/order.hpp"

namespace shmcheck::model {

using ThreadId = std::uint32_t;
/// Events are numbered in the order in which they were added to their graph.
using EventId = std::uint32_t;
using LocationId = std::uint32_t;
/// A write's place in its location's coherence order. The initial value is at 0.
using Position = std::uint32_t;
using Value = __uint128_t;

/// No thread, event or location. As the source of a read: the initial value.
inline constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

enum class EventKind : std::uint8_t {
  Read,
  Write,
  Fence,
  /// A free decision, such as a fault. Its value is the pick.
  Choice,
  /// How a loop that repeats itself is continued. It follows from the thread's past.
  Loop,
  /// A wait that ends because nothing else can run. All earlier events justify it.
  Expiry,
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
  EventKind kind = EventKind::Fence;
  Order order = Order::Relaxed;
  /// A compare-exchange's `order` is one of these two, depending on what it reads. So is a lock's.
  Order success_order = Order::Relaxed;
  Order failure_order = Order::Relaxed;
  bool compares = false;
  /// The read of a read-modify-write, even of one that will not write.
  bool exclusive = false;
  /// An access by the kernel, whose state is never stale.
  bool kernel = false;
  /// A read that exists only because its write does, as a join's. It can read no other.
  bool awaited = false;
  /// A read that is made again, in earnest, if it reads `value`. In that case it orders nothing.
  bool peeks = false;
};

constexpr bool is_read(const Event& event) { return event.kind == EventKind::Read; }
constexpr bool is_write(const Event& event) { return event.kind == EventKind::Write; }
constexpr bool is_access(const Event& event) { return is_read(event) || is_write(event); }

}  // namespace shmcheck::model
