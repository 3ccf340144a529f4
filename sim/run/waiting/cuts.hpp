// Where an exhaustive search has left executions out. A search without a cut is a proof.
#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace shmcheck::sim {

enum class Cut : std::uint8_t {
  /// A turn past the bound could have gone another way.
  Turns,
  /// A loop that was not seen to end was made to wait.
  Endless,
  /// Weak memory has shown a peer a `Restoring` turn after the thread had gone on.
  SeenLate,
  /// Threads can make each other retry, beside a waiter that may or may not end that.
  Livelock,
  /// A thread went on after a spurious wake-up that could have come seconds later.
  LateWakeUp,
  /// A thread was stopped soon after its process began to exit.
  Exit,
};

struct Cuts {
  /// Each fits after "bounded: ".
  std::set<std::string> reasons;
  /// The turns of the longest loop, if a larger bound would explore more; otherwise 0.
  std::uint32_t longest_loop = 0;
};

void note_cut(Cut cut);
void note_loop_length(std::uint32_t turns);

// The running thread's events from index `first` on are a cut only if something else comes to depend on them.
/// They are a `Restoring` turn that may be seen late.
void note_turn_to_watch(std::uint32_t first);
/// They hold the reads that skipped turns repeat.
void note_skip_to_watch(std::uint32_t first);
/// At the end of a run.
void judge_watched_turns();

/// Of the runs since the last call.
Cuts take_cuts();

}  // namespace shmcheck::sim
