// What a thread does when it comes round in a loop. model/graph/turn.hpp judges the turn, and
// docs/waiting-loops.md argues that the search loses nothing by what is done about it.
#pragma once

#include <cstdint>
#include <optional>

#include "shmcheck/model/graph/turn.hpp"
#include "shmcheck/sim/run/core/call_history.hpp"
#include "shmcheck/sim/run/core/strategy.hpp"

namespace shmcheck::sim {

struct Wait;

/// Unless they say otherwise, all functions are about the running thread.
class Loops {
 public:
  /// For a new execution.
  void reset();
  void save(UndoLog& log);

  /// A call begins. If it ends a turn of a wait, the thread waits here. `sleep` is given for the place
  /// inside a call at which it may wake spuriously.
  void arrive(std::uint64_t operands, const Wait* sleep = nullptr);
  /// The thread has left the loop that it was waiting in, if any.
  void leave();

  CallHistory& history() { return history_; }

  // Of any thread.
  /// The index of the first event since which it has only retried, or `none`.
  std::uint32_t idle_from() const { return retry_.first_event; }
  /// The same for its latest turn, if that was a cycle that timed out.
  std::uint32_t periodic_from() const { return retry_.periodic_from; }
  /// The same if it was a cycle that wrote, and the thread has made `executed` events and none since.
  std::uint32_t cycle_from(std::uint32_t executed) const {
    return executed == progress_.cycle_end ? progress_.cycle_from : none;
  }
  /// The write with which it left a list of sleepers after a spurious wake-up, unless a loop put it back.
  EventId& spurious_exit() { return progress_.spurious_exit; }
  bool is_past_bound() const { return progress_.is_past_bound; }
  /// It has made many turns that work, and no call from a new place since.
  bool works_long() const { return progress_.is_past_bound || progress_.has_planned_work; }

  // Calls without events; skipping.cpp.
  /// While this holds, accesses go to `skipped_read` and `skips_write`, and other events are left out.
  bool is_skipping() const { return skip_.mode != Skip::Off; }
  /// It runs on the latest values, and will be undone.
  bool is_dry() const { return skip_.mode == Skip::Dry; }
  /// Each of these ends the skip if the access cannot be left out.
  std::optional<Value> skipped_read(Cell& cell, bool is_clock);
  bool skips_write(Cell& cell, Value value, bool changes_value);
  void skip_fence(Order order);
  void skip_choice();
  void stop_skipping() {
    if (is_skipping()) end_skip(false);
  }
  /// Of any thread, which then takes part in a joint dry run.
  void join_dry_run() { skip_ = {.mode = Skip::Dry}; }
  /// Discards the execution if the read shows that skipped turns missed a write for longer than they can.
  void check_lag(EventId read) const {
    if (progress_.calls <= progress_.closes_sleep_until) check_lag_after_skip(read);
  }

 private:
  /// The loop that the thread has been found to wait in.
  struct Retry {
    std::uint32_t first_event = none;
    std::uint32_t periodic_from = none;
    /// The first call of the failed turn, and the value of `calls` by which the next must have failed.
    std::uint32_t first_call = 0;
    std::uint64_t until = 0;
    /// It changes something in each turn, but was not seen to end.
    bool is_endless = false;
    bool was_woken = false;
  };

  struct Progress {
    /// Not counting skipped ones.
    std::uint64_t calls = 0;
    /// No plan is asked for before this many, for turns that work and for those that count.
    std::uint64_t works_until = 0;
    std::uint64_t counts_until = 0;
    /// Up to this many, calls close a skip that slept.
    std::uint64_t closes_sleep_until = 0;
    /// What is left of a plan to skip calls.
    std::uint32_t calls_to_skip = 0;
    /// After a wait the thread makes a whole turn, from this call on, before it is judged again.
    std::uint32_t woken_at = 0;
    /// The events of other threads before its latest plan.
    std::uint32_t others_at_plan = none;
    EventId spurious_exit = none;
    std::uint32_t cycle_from = none;
    std::uint32_t cycle_end = none;
    bool is_past_bound = false;
    bool has_planned_work = false;
    /// It has given way, and nothing came of it.
    bool is_alone = false;
  };

  struct Skip {
    /// `Planned` and `Probe` read what the latest turns read. A probe finds out how many calls to plan.
    enum Mode : std::uint8_t { Off, Planned, Probe, Dry };

    Mode mode = Off;
    bool takes_time = false;
    /// The current call is one that the latest real turn made.
    bool is_in_turn = false;
    EventId plan = none;
    /// The events from this index on hold the reads to repeat.
    std::uint32_t first_event = 0;
    std::uint32_t turn_length = 0;
    std::uint32_t turns = 0;
    std::uint32_t done = 0;
    std::uint32_t calls_before_release = none;
    std::uint64_t start_ns = 0;
    /// Under which the loop is remembered if it does not end.
    std::uint64_t loop = 0;
    PastCall compared{};
  };

  void come_round(std::uint32_t previous, LoopCounts& counts, const Wait* sleep);
  void note_cycle(std::uint32_t origin);
  void wait_after(const model::Turn& turn, std::uint32_t origin, std::uint32_t kept_from, const Wait* sleep);
  void continue_counting(std::uint32_t previous, LoopCounts& counts);
  void continue_working(std::uint32_t previous, const LoopCounts& counts);
  void wait_as_endless(std::uint64_t loop, std::uint32_t previous, Wait wait);
  /// That of the latest turn or, for an endless loop that sleeps only now and then, the mean.
  std::uint64_t sleep_per_turn_ns(std::uint64_t loop, std::uint32_t previous) const;
  Pick plan(Skip skip, std::uint32_t previous);
  bool skips_call(std::uint32_t previous);
  bool has_settled(std::uint32_t previous);
  void end_skip(bool is_endless);
  void check_lag_after_skip(EventId read) const;

  CallHistory history_;
  Retry retry_;
  Progress progress_;
  Skip skip_;
};

}  // namespace shmcheck::sim
