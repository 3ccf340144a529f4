// What the engine keeps for the reductions of a search. Their functions are in reductions.hpp.
#pragma once

#include <cstdint>

#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/base/rare.hpp"
#include "shmcheck/sim/run/core/arena_list.hpp"
#include "shmcheck/sim/run/core/reduction_limits.hpp"

namespace shmcheck::sim {

/// Threads that started alike, and one of them; see reductions/symmetry.cpp.
struct Team;
struct Member;
/// A word whose accesses are events on a cell for each thread; see reductions/cells_apart.hpp.
struct WordApart;

struct ExecutionReductions {
  /// Those that the run may use, and those that it has.
  Reductions allowed;
  Reductions used;
  /// The run has shown a limit of a reduction. It goes on only to find more.
  bool is_void = false;
  /// Some threads are interchangeable, so the program's uses of their addresses must be checked.
  RareFlag checks_addresses;
  bool needs_all_orders = false;
  /// A thread has had the choice of being the last at a barrier.
  bool chooses_last = false;
  std::uint64_t followed_instructions = 0;
  ArenaList<Team*> teams;
  ArenaList<WordApart*> words;
};

struct ThreadReductions {
  /// Null unless the thread was made by `spawn_alike_thread`.
  Member* member = nullptr;
  /// The thread is in a team, and has yet to make an update.
  RareFlag is_before_gate;
  /// How many of the thread's events have started, or joined, another.
  std::uint32_t spawn_events = 0;
  std::uint32_t join_events = 0;
  /// The lock that it has taken in any order, and its number of events then.
  WordApart* lock = nullptr;
  std::uint32_t locked_at = 0;
  /// 1 + the index of the first event of the thread's latest futex wake; 0 if it has made none.
  std::uint32_t after_wake = 0;
  /// After a futex wait that might have slept: how often the thread was seen to read EAGAIN from `errno`
  /// without a consequence.
  std::optional<Subject> errno_subject;
  std::uint32_t errno_reads_left = 0;
  /// With `checks_addresses`: a hash of all that the thread has read, in its first `hashed_events` events and
  /// in plain reads.
  std::uint64_t inputs = 0;
  std::uint32_t hashed_events = 0;
};

}  // namespace shmcheck::sim
