// The calls that a thread has made, each with enough of its state to tell whether it is in that state again.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <vector>

#include "shmcheck/model/graph/event.hpp"
#include "shmcheck/sim/base/undo_log.hpp"
#include "shmcheck/sim/run/core/failed_turns.hpp"

namespace shmcheck::sim {

/// What a thread's earlier calls with one key come to.
struct LoopCounts {
  std::uint32_t turns = 0;
  /// All its turns that `work`, and the latest ones in a row that were `Counting`, with their first event.
  std::uint32_t working = 0;
  std::uint32_t counting = 0;
  std::uint32_t counting_from = 0;
  /// The first event of the latest turn, if that was `Restoring`.
  std::uint32_t restoring_from = none;
  /// The first call, and the latest whose number is a power of two. Every cycle of states returns to one.
  std::array<std::uint32_t, 2> anchors{none, none};
};

struct PastCall {
  /// A hash of the instruction and the frames, and the same with the operands.
  std::uint64_t context;
  std::uint64_t key;
  /// `PlainChanges::hash` at the time.
  std::uint64_t changes;
  /// The thread's number of events before it.
  std::uint32_t first_event;
  /// Where its registers and stack are among the snapshots; `none` if they were not saved.
  std::uint32_t snapshot = none;
  std::uint32_t previous_in_bucket = none;
  std::uint16_t replaced_in_bucket = 0;
  LoopCounts counts{};
};

/// A hash of what a thread's plain writes have changed, but for the part of its stack that only it writes.
class PlainChanges {
 public:
  /// Something has changed that cannot be compared.
  void note_change() {
    hash_ = scramble(hash_ + golden_gamma);
    has_changed_for_good_ = true;
  }
  /// `difference` is that between the hashes of some words, so writing the old value back undoes it.
  void note_write(std::uint64_t difference, bool is_shared) { (is_shared ? shared_ : hash_) += difference; }

  bool is_in_loop() const { return is_wanted_; }
  bool may_follow_writes() const { return is_wanted_ && !has_changed_for_good_; }
  /// Whether a write that is about to happen must be compared with what it overwrites. Comparing much costs
  /// more than it can save, and to take a turn for a change is always safe.
  bool follows_write(std::uint64_t bytes) {
    if (may_follow_writes() && (bytes > 256 || ++writes_ > 256)) note_change();
    return may_follow_writes();
  }

 private:
  friend class CallHistory;

  std::uint64_t hash_ = 0;
  /// Since the last call. A peer may act on a shared value that lasts from one call to the next.
  std::uint64_t shared_ = 0;
  std::uint32_t writes_ = 0;
  bool has_changed_for_good_ = false;
  /// There is a snapshot to compare with.
  bool is_wanted_ = false;
};

/// All functions are about the running thread. Calls are known by their number.
class CallHistory {
 public:
  void clear();
  void save(UndoLog& log);

  /// Returns the latest earlier call with the same key, or `none`.
  std::uint32_t begin_call(std::uint64_t operands);
  /// Keeps the current call. False if that took forgetting the earlier ones.
  bool keep_call(LoopCounts counts);

  const PastCall& operator[](std::uint32_t call) const { return calls_[call]; }
  std::uint32_t size() const { return now_.size; }
  std::uint64_t context() const { return now_.context; }
  std::uint64_t key() const { return now_.key; }
  PlainChanges& changes() { return now_.changes; }

  /// Whether the current call is made from a place from which an earlier one was.
  bool knows_context() const;
  /// The current call repeats `call`, so the state is worth saving at its first turn too.
  void learn_of_loop(std::uint32_t call) const;
  /// The current call, with a snapshot that lasts until the next.
  PastCall snapshot();
  /// Whether no difference from the state at `call`, which has the current key, can affect what follows.
  bool has_state_of(const PastCall& call) const;

  /// Of the current call, if it is known to come round and has not run an event yet.
  StateKey state_key(std::uint32_t executed) const {
    return now_.state_key != 0 && calls_[now_.size - 1].first_event == executed ? now_.state_key : 0;
  }
  /// The turn since `call` was a stutter.
  void note_failed_turn(std::uint32_t call) const;

 private:
  struct Now {
    std::uint32_t size = 0;
    /// Of all snapshots, and of those after a first turn.
    std::uint32_t snapshot_bytes = 0;
    std::uint32_t loop_bytes = 0;
    bool is_full = false;
    std::uint64_t context = 0;
    std::uint64_t key = 0;
    PlainChanges changes;
    /// At the latest call that was kept: the thread's state, and `Gate::contacts`.
    StateKey state_key = 0;
    std::uint32_t contacts = 0;
  };

  void forget();
  void forget_from(std::uint32_t call);
  bool make_room();
  void keep_snapshot(PastCall& call);

  Now now_;
  /// The first `size()` are in use.
  std::vector<PastCall> calls_;
  /// One more than the number of the latest call in each; 0 for none.
  std::array<std::uint16_t, 4096> buckets_{};
  std::vector<std::byte> snapshots_;
  std::set<std::uint64_t> forgotten_contexts_;
};

/// Identifies the running thread's latest call by its instruction and frames.
std::uint64_t call_context();

}  // namespace shmcheck::sim
