// A thread's past calls, each with enough of the thread's state to tell whether a later call repeats it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "shmcheck/model/graph/event.hpp"
#include "shmcheck/sim/base/undo_log.hpp"
#include "shmcheck/sim/run/core/failed_turns.hpp"
#include "shmcheck/traces/host/address_range.hpp"

namespace shmcheck::sim {

/// Statistics of one loop, that is, of a thread's calls with the same `PastCall::key`.
struct LoopCounts {
  std::uint32_t turns = 0;
  /// The count of turns with `Turn::works`; the length and first event of the latest `Counting` streak.
  std::uint32_t working = 0;
  std::uint32_t counting = 0;
  std::uint32_t counting_from = 0;
  /// The first event of the latest turn, if that was `Restoring`.
  std::uint32_t restoring_from = none;
  /// The loop's first call, and its latest at a power-of-two turn. Comparing with these finds longer cycles.
  std::array<std::uint32_t, 2> anchors{none, none};
};

struct PastCall {
  /// `context` hashes the call's instruction and return addresses; `key` adds its operands.
  std::uint64_t context;
  std::uint64_t key;
  /// `PlainChanges::hash_` at the call.
  std::uint64_t changes;
  /// The index, in its thread, of the first event after the call began.
  std::uint32_t first_event;
  /// The offset of the saved registers and stack in `snapshots_`; `none` if they were not saved.
  std::uint32_t snapshot = none;
  std::uint32_t previous_in_bucket = none;
  std::uint16_t replaced_in_bucket = 0;
  /// `PlainChanges::count_` at the call.
  std::uint16_t change_count = 0;
  LoopCounts counts{};
};

/// A hash of what a thread's plain writes have changed. Snapshots cover the stack words that only it writes.
class PlainChanges {
 public:
  /// Records a change that cannot be compared, so no earlier state matches any more.
  void note_change() {
    hash_ = scramble(hash_ + golden_gamma);
    has_changed_for_good_ = true;
    count(AddressRange());
  }
  /// `difference` is the words' new hash minus their old one, so writing the old value back cancels it.
  void note_write(AddressRange bytes, std::uint64_t difference, bool is_shared) {
    (is_shared ? shared_ : hash_) += difference;
    count(bytes);
  }

  bool is_in_loop() const { return is_wanted_; }
  bool may_follow_writes() const { return is_wanted_ && !has_changed_for_good_; }
  /// Whether to compare a coming write with what it overwrites. Large or many writes just count as a change.
  bool follows_write(std::uint64_t bytes) {
    if (may_follow_writes() && (bytes > 256 || ++writes_ > 256)) note_change();
    return may_follow_writes();
  }

 private:
  friend class CallHistory;

  void count(AddressRange bytes) {
    if (count_ != UINT16_MAX) ++count_;
    latest_ = bytes;
  }

  std::uint64_t hash_ = 0;
  /// The bytes of the latest change, if it was one write, and the number of changes until that overflows.
  AddressRange latest_;
  std::uint16_t count_ = 0;
  /// Changes to shared memory since the last call. Any left at the next call count for good: a peer may act.
  std::uint64_t shared_ = 0;
  std::uint32_t writes_ = 0;
  bool has_changed_for_good_ = false;
  /// A snapshot exists, so writes are worth following.
  bool is_wanted_ = false;
};

/// All functions are about the running thread. Calls are known by their index in the history.
class CallHistory {
 public:
  void clear();
  void save(UndoLog& log);

  void forget();

  /// Sets `context` and `place`, for a call that is not kept.
  void note_place();
  /// Returns the latest earlier call with the same key, or `none`.
  std::uint32_t begin_call(std::uint64_t operands);
  /// Appends the current call. False if the history was full, so that the earlier calls were forgotten.
  bool keep_call(LoopCounts counts);

  const PastCall& operator[](std::uint32_t call) const { return calls_[call]; }
  std::uint32_t size() const { return now_.size; }
  std::uint64_t context() const { return now_.context; }
  /// As `context`, but the same in every thread.
  std::uint32_t place() const { return now_.place; }
  std::uint64_t key() const { return now_.key; }
  PlainChanges& changes() { return now_.changes; }

  /// Whether an earlier call had the current call's context, whatever its operands.
  bool knows_context() const;
  /// The current call repeats `call`. Marks its context as a loop, whose first call later runs will snapshot.
  void learn_of_loop(std::uint32_t call) const;
  /// The current call, with a temporary snapshot that the next snapshot overwrites.
  PastCall snapshot();
  /// Whether the thread's live state equals its state at `call`, which must have the current key.
  bool has_state_of(const PastCall& call) const;
  /// Whether a turn of the current call's loop had the present state, from `call` on or not long ago.
  bool had_state_lately(std::uint32_t call) const;
  /// The bytes of one plain write, if that is the only difference from the state at `call`.
  std::optional<AddressRange> only_write_since(const PastCall& call) const;

  /// The key for `FailedTurns`; 0 unless the current call has a hashed snapshot and has run no event yet.
  StateKey state_key(std::uint32_t executed) const {
    return now_.state_key != 0 && calls_[now_.size - 1].first_event == executed ? now_.state_key : 0;
  }
  /// The turn since `call` was a stutter. Adds it to `FailedTurns` if it qualifies.
  void note_failed_turn(std::uint32_t call) const;

 private:
  struct Now {
    std::uint32_t size = 0;
    /// The bytes of all snapshots, and of those taken after a loop's first turn.
    std::uint32_t snapshot_bytes = 0;
    std::uint32_t loop_bytes = 0;
    bool is_full = false;
    std::uint32_t place = 0;
    std::uint64_t context = 0;
    std::uint64_t key = 0;
    PlainChanges changes;
    /// The thread's `StateKey` and `Gate::contacts` at the latest call that was kept.
    StateKey state_key = 0;
    std::uint32_t contacts = 0;
    /// With `Refinements::keeps_errno`: its value at the latest call.
    int error = 0;
  };

  void note_errno();
  void forget_from(std::uint32_t call);
  bool make_room();
  void keep_snapshot(PastCall& call);
  bool has_frames_of(const PastCall& call) const;

  Now now_;
  std::vector<PastCall> calls_;
  /// A hash table by key: 1 + the index of the latest call in each bucket, or 0 if it is empty.
  std::array<std::uint16_t, 4096> buckets_{};
  std::vector<std::byte> snapshots_;
  std::set<std::uint64_t> forgotten_contexts_;
};

/// A hash of the instruction and return addresses of the running thread's latest call.
std::uint64_t call_context();

}  // namespace shmcheck::sim
