// Recognises a thread's waiting loops, without annotations. docs/waiting-loops.md gives the rules.
//
// A thread *comes round* when it makes a call that it has made before: same instruction, frames and
// operands. The calls since then are a *turn*. A call brings *news* if it reads other writes than it
// did the time before, and has an *effect* if it changes something shared.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "shmcheck/model/event.hpp"
#include "shmcheck/model/symbols.hpp"
#include "shmcheck/sim/engine/failed_turns.hpp"
#include "shmcheck/sim/engine/undo_log.hpp"

namespace shmcheck::sim {

enum class Effect : std::uint8_t {
  None,
  Possible,
  /// A store, or else something that no loop can wait on, such as a fence.
  Certain,
};

struct Wait;

/// The part of `Loops` that is plain data.
class LoopState {
 public:
  std::uint32_t call_count() const { return call_count_; }

 protected:
  static constexpr std::uint32_t none = model::none;

  struct PastCall {
    std::uint64_t key;
    std::uint32_t first_event;
    /// The latest earlier call with the same key, and with the same bucket.
    std::uint32_t previous;
    std::uint32_t previous_in_bucket;
    /// Where the registers and the stack are in `snapshots_`; `none` if they were not saved.
    std::uint32_t snapshot;
    std::uint64_t changes;
    std::uint32_t private_writes;
    std::uint32_t clock_readings;
    /// What the thread had made before it: reads that wrote nothing, all reads, and reads and choices.
    std::uint32_t observations;
    std::uint32_t reads;
    std::uint32_t inputs;
    /// What its bucket held before it.
    std::uint16_t replaced;
  };

  enum class Mode : std::uint8_t { Off, Probe, Skip, Persist };

  struct Repetition {
    Mode mode = Mode::Off;
    model::EventId plan = none;
    /// All in calls.
    std::uint64_t done = 0;
    std::uint64_t budget = 0;
    std::uint32_t turn_length = 0;
    /// The indices of the events that the current call repeats.
    std::uint32_t cursor = 0;
    std::uint32_t end = 0;
    /// The start of the previous turn, if the state was saved there.
    PastCall compared{.snapshot = none};
    std::uint64_t start_ns = 0;
    std::uint64_t horizon_ns = UINT64_MAX;
    bool passes_choices = false;
  };

  std::uint32_t call_count_ = 0;
  std::size_t snapshots_used_ = 0;
  bool last_call_is_classified_ = true;
  /// The last call that brought news, and the first after the last that had an effect.
  std::uint32_t last_news_ = 0;
  std::uint32_t quiet_from_ = 0;
  std::uint64_t calls_without_news_ = 0;
  /// The first call after the current loop reached the limit of turns.
  std::uint32_t cut_at_ = none;
  /// Of that loop: whether it sleeps or reads a clock, and how far it has been followed since.
  bool takes_time_ = false;
  std::uint64_t slice_ns_ = 0;
  std::uint64_t persisted_calls_ = 0;
  /// The same for a loop with effects.
  bool has_persisted_ = false;
  /// A turn was about to wait while it held a lock. The better place may be before a store.
  bool seeks_rest_ = false;
  /// A sum of hashes, to which a write adds what it stores and from which it takes what it overwrites.
  std::uint64_t changes_ = 0;
  std::uint32_t private_writes_ = 0;
  std::uint32_t writes_before_call_ = 0;
  /// Since the last call.
  bool has_changed_for_good_ = false;
  std::uint32_t clock_readings_ = 0;
  std::uint32_t observations_ = 0;
  std::uint32_t reads_ = 0;
  std::uint32_t inputs_ = 0;
  /// The hash of the current call's instruction and frames.
  std::uint64_t context_ = 0;
  /// At the start of the latest call: the thread's state, and `Gate::contacts`.
  StateKey state_key_ = 0;
  std::uint32_t contacts_ = 0;
  Repetition repetition_;
  /// What a reading of the clock takes while a loop persists; otherwise 0.
  std::uint64_t racing_tick_ns_ = 0;
};

class Loops : private LoopState {
 public:
  /// For a new execution.
  void reset();
  void save(UndoLog& log);

  /// The running thread begins a call. If it is going round a waiting loop, it waits here.
  void arrive(std::uint64_t operands, Effect effect);

  /// While a loop is repeating, its calls get the results of their previous turn and add no events.
  bool is_repeating() const { return repetition_.mode != Mode::Off; }
  /// The previous turn's next event, if it is such a one. If not, the repetition ends.
  const model::Event* repeated(model::EventKind kind, model::LocationId location);
  void stop_repeating() {
    if (is_repeating()) leave_loop(exact_turns);
  }

  /// Of the current call, if it is known to come round and has not run an event yet.
  StateKey state_key(std::uint32_t executed) const {
    return state_key_ != 0 && calls_[call_count_ - 1].first_event == executed ? state_key_ : 0;
  }

  // What the current call's events do.
  void note_read() {
    ++observations_;
    ++reads_;
    ++inputs_;
  }
  void note_effect() { quiet_from_ = call_count_; }
  /// The latest read was that of an update.
  void note_update(bool changes_value) {
    --observations_;
    if (changes_value) note_effect();
  }
  void note_choice(bool is_unusual) {
    ++inputs_;
    if (is_unusual) note_effect();
  }

  /// Something other than the stack has changed for good.
  void note_change() {
    changes_ = scramble(changes_ + golden_gamma);
    has_changed_for_good_ = true;
  }
  /// A write that no other thread can see has changed the hash of some words. Writing back what was there
  /// undoes that.
  void note_private_write(std::uint64_t difference) {
    changes_ += difference;
    ++private_writes_;
  }
  /// Until the state has been saved, there is nothing to compare it with.
  bool may_follow_writes() const { return snapshots_used_ != 0 && !has_changed_for_good_; }
  /// Whether a write that is about to happen must be compared with what it overwrites. If not, it is dealt
  /// with.
  bool follows_write(std::uint64_t bytes) {
    constexpr std::uint64_t most_bytes = 256;
    constexpr std::uint32_t most_writes_in_a_row = 256;
    if (!may_follow_writes()) return false;
    if (bytes > most_bytes || private_writes_ - writes_before_call_ > most_writes_in_a_row) note_change();
    return !has_changed_for_good_;
  }

  /// How far the clock advances for a reading: it races while a loop persists.
  std::uint64_t pass_clock_reading(std::uint64_t duration_ns);

 private:
  /// A loop that ends within this many more turns is ordinary code, and each turn is explored.
  static constexpr std::uint64_t exact_turns = 8;
  static constexpr std::uint64_t exact_turns_with_faults = 64;
  /// The same for one that becomes a plain wait. It is fewer, as back-off loops are everywhere.
  static constexpr std::uint64_t exact_turns_before_settling = 3;

  std::uint32_t latest(std::uint64_t key) const;
  std::uint32_t events_end(std::uint32_t call) const;
  void remember(std::uint64_t key, std::uint32_t previous, Effect effect);
  void forget_calls_from(std::uint32_t first);
  /// Returns the snapshot, which lasts until the next one unless `snapshots_used_` is moved past it.
  std::uint32_t save_state();
  void forget();
  bool is_first_turn_watched() const;
  void watch_first_turn() const;
  void classify_last_call();
  bool repeats_its_previous_turn(std::uint32_t call) const;
  /// Judges the turn that ends here. True if the call is only to be repeated.
  bool is_repeated(std::uint32_t previous, Effect effect);
  void watch_state(PastCall& call);
  bool make_room_for_call();
  enum class Clocks : std::uint8_t { Counted, Ignored };
  bool state_is_as_at(const PastCall& call, Clocks clocks = Clocks::Counted) const;
  bool leaves_memory_as_found(std::uint32_t first_event) const;

  StateKey hash_state(std::uint64_t key, std::uint32_t snapshot) const;
  void note_failed_turn(const PastCall& call) const;

  void judge_turn(std::uint32_t previous);
  void judge_turn_with_effects(std::uint32_t previous);
  bool may_rest(std::uint32_t previous);
  void plan_repetition(std::uint32_t previous);
  /// True if the loop is to persist, as `repetition` then says.
  bool wait_after_cut(Repetition& repetition, Wait wait);
  bool repeat_call(std::uint32_t previous);
  bool has_settled(std::uint32_t previous);
  void reach_budget();
  void end_repetition();
  void leave_loop(std::uint64_t short_turns);

  /// The first `call_count_` are in use.
  std::vector<PastCall> calls_;
  /// One more than the number of the latest call in each; 0 for none.
  std::array<std::uint16_t, 4096> buckets_{};
  std::vector<std::byte> snapshots_;
};

/// Identifies the running thread's latest call by its instruction and frames.
std::uint64_t call_context();

}  // namespace shmcheck::sim
