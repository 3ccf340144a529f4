// Threads that one thread has started alike, with no event in between but the starts of others.
#pragma once

#include <span>

#include "shmcheck/sim/api/reductions.hpp"
#include "shmcheck/sim/run/core/reductions.hpp"

namespace shmcheck::sim {

struct Team {
  ThreadId parent;
  /// The number of the parent's events that started no thread.
  std::uint32_t other_events;
  ThreadStart start;
  /// A copy of what the first thread was handed.
  std::span<const std::byte> owned;
  Subject subject;
  /// If not, the threads are only counted.
  bool is_symmetric;
  ArenaList<Member*> members;
  std::uint32_t size = 0;

  /// From the first join on: the joiner, and the number of its events that joined no thread.
  ThreadId joiner = none;
  std::uint32_t events_before_joins = 0;
  std::uint32_t joined = 0;
  std::uint64_t result = 0;
};

struct Member {
  Team* team;
  /// The one that was started before, or null.
  const Member* previous;
  AddressRange owned;
  /// The event that started the thread, and that of its end once it is joined.
  EventId start = none;
  EventId end = none;
  /// It has no events. Its `latest` is the end of the thread's first update.
  Cell gate;
  void (*body)(void*);
  void* argument;
  ThreadId thread = none;
};

/// The checks at the end of a run.
void judge_teams();

}  // namespace shmcheck::sim
