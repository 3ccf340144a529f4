// Where an exhaustive search has left executions out. A search without a cut is a proof.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

namespace shmcheck::sim {

enum class Cut : std::uint8_t {
  /// A turn past the bound could have gone another way.
  Turns,
  /// A loop that was not seen to end was made to wait.
  Endless,
  /// The same for a loop without calls, after the limit of silence.
  Silent,
  /// Weak memory has shown a peer a `Restoring` turn after the thread had gone on.
  SeenLate,
  /// Threads can make each other retry, but the cycle is not certain, or a waiter might break it.
  Livelock,
  /// A thread was stopped soon after its process began to exit.
  Exit,
  /// A tolerated race has an access that cannot be an event.
  Race,
  /// See `may_overtake_a_part`.
  Parts,
  /// A handler or a fork could have come in the middle of an access to several words.
  Copy,
  /// See `note_untried_timings`.
  Timings,
  /// See `note_undeferred_task`.
  Tasks,
};

struct Cuts {
  enum WaitFact : std::uint8_t { Long = 1, Retried = 2 };

  void add(const Cuts& other);
  /// Each is a phrase that can follow "bounded: " in the verdict.
  std::set<std::string> reasons() const;

  std::set<std::string> noted;
  /// The turns of the longest loop, if a larger bound would explore more; otherwise 0.
  std::uint32_t longest_loop = 0;
  /// By call context. A wait wakes spuriously only in its first second, unless a loop retries it: so a long
  /// one that no execution has seen retried is a cut.
  std::map<std::uint64_t, std::uint8_t> condition_waits;
};

void note_cut(Cut cut);
void note_loop_length(std::uint32_t turns);

// The running thread's events from index `first` on are a `Restoring` turn: a cut if a peer sees it late.
void note_turn_to_watch(std::uint32_t first);
/// The events from index `first` on hold the reads that skipped turns repeat: a cut if they could read more.
void note_skip_to_watch(std::uint32_t first);
/// The running thread begins to sleep in a condition wait.
void note_wait_to_watch();
/// At the end of a run: notes the cuts that the watched turns, skips and waits amount to.
void judge_watched_turns();

Cuts take_cuts();

}  // namespace shmcheck::sim
