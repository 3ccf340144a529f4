// What a thread does when it repeats a call, which ends a turn of a loop. model/graph/turn.hpp judges the
// turn, and docs/waiting-loops.md argues that the search loses nothing by what is done about it.
#pragma once

#include <cstdint>
#include <optional>

#include "shmcheck/model/graph/turn.hpp"
#include "shmcheck/sim/base/rare.hpp"
#include "shmcheck/sim/run/core/call_history.hpp"
#include "shmcheck/sim/run/core/strategy.hpp"

namespace shmcheck::sim {

struct Wait;

/// One thread's loop detection. Unless they say otherwise, the functions are for the running thread only.
class Loops {
 public:
  void reset();
  void save(UndoLog& log);

  /// A call begins; if it ends a failed turn, the thread waits here. `sleep` is given by `wakes_spuriously`.
  void arrive(std::uint64_t operands, const Wait* sleep = nullptr);
  void leave();

  /// For a long run, of any thread: no later turn is compared with the calls so far.
  void forget_turns();
  /// In a long run: whether the history has the latest call.
  bool is_watched() const { return watch_.calls_left != 0; }

  CallHistory& history() { return history_; }

  void note_errno_set() { progress_.errno_set_at = progress_.calls; }
  /// Whether a turn that was dropped could have come after `errno` was set.
  bool has_old_errno() const { return progress_.errno_set_at != progress_.calls; }

  // The queries of this group may be asked of any thread. Events are given by their index in the thread.
  /// The first event since which the thread has only retried; `none` if it is not in a waiting loop.
  std::uint32_t idle_from() const { return retry_.first_event; }
  /// The first event of the latest turn that timed out and changed nothing; `none` if this loop had none.
  std::uint32_t periodic_from() const { return retry_.periodic_from; }
  /// The first event of the latest turn, if that was a cycle that wrote and ends at `executed`; else `none`.
  std::uint32_t cycle_from(std::uint32_t executed) const {
    return executed == progress_.cycle_end ? progress_.cycle_from : none;
  }
  bool is_past_bound() const { return progress_.is_past_bound; }
  /// The thread has made many turns with `Turn::works`, and no call from a new context since.
  bool works_long() const { return progress_.is_past_bound || progress_.has_planned_work; }

  // Calls without events; see waiting/skipping.cpp.
  /// While this holds, accesses go to `skipped_read` and `skips_write`, and other events are left out.
  bool is_skipping() const { return rarely(skip_.mode != Skip::Off); }
  /// The thread is in a dry run: it runs on the latest values, and will be undone.
  bool is_dry() const { return rarely(skip_.mode == Skip::Dry); }
  bool is_before_dry_call() const { return is_dry() && skip_.done == 0; }
  bool is_looking_ahead() const { return skip_.mode == Skip::Probe || is_dry(); }
  /// Stand-ins for events while skipping. An access or a fence ends the skip if it needs a real event.
  std::optional<Value> skipped_read(Cell& cell, const Event& read);
  bool skips_write(Cell& cell, Value value, bool changes_value);
  void skip_fence(Order order);
  void skip_choice();
  void stop_skipping() {
    if (is_skipping()) end_skip(false);
  }
  /// Makes the thread, which need not be the running one, take part in a joint dry run.
  void join_dry_run() { skip_ = {.mode = Skip::Dry}; }
  /// Discards the execution if `read` sees a new write so old that the skipped turns must have seen it.
  void check_lag(EventId read) const {
    if (rarely(progress_.calls <= progress_.closes_sleep_until)) check_lag_after_skip(read);
  }

 private:
  /// The loop that the thread has been found to wait in.
  struct Retry {
    std::uint32_t first_event = none;
    std::uint32_t periodic_from = none;
    /// The failed turn's first call. The loop counts as left once `Progress::calls` passes `until`.
    std::uint32_t first_call = 0;
    std::uint64_t until = 0;
    /// The loop changes something in each turn, but the look-ahead did not see it end.
    bool is_endless = false;
    bool was_woken = false;
  };

  struct Progress {
    /// The thread's calls so far, without skipped ones.
    std::uint64_t calls = 0;
    /// A forked child begins with its parent's `errno`.
    std::uint64_t errno_set_at = UINT64_MAX;
    /// Working loops and counting loops, respectively, ask for no new plan until `calls` reaches these.
    std::uint64_t works_until = 0;
    std::uint64_t counts_until = 0;
    /// Until `calls` passes this, the thread is in the real turn after a skip that slept; see `check_lag`.
    std::uint64_t closes_sleep_until = 0;
    std::uint32_t calls_to_skip = 0;
    /// The call at which the latest wait ended. Turns that began before it are not judged.
    std::uint32_t woken_at = 0;
    /// How many events the other threads had at this thread's latest plan, to tell if they have run since.
    std::uint32_t others_at_plan = none;
    std::uint32_t cycle_from = none;
    std::uint32_t cycle_end = none;
    RareFlag is_past_bound;
    RareFlag has_planned_work;
    /// The thread yielded, and no peer wrote what its loop reads. So its next plan must be a probe.
    bool is_alone = false;
  };

  struct Skip {
    /// `Planned` and `Probe` repeat the values of the latest real turns. A probe counts the calls to plan.
    enum Mode : std::uint8_t { Off, Planned, Probe, Dry };

    Mode mode = Off;
    bool takes_time = false;
    /// The current call repeats one of the latest real turn.
    bool is_in_turn = false;
    EventId plan = none;
    /// The thread's events from this index on hold the reads to repeat.
    std::uint32_t first_event = 0;
    std::uint32_t turn_length = 0;
    std::uint32_t turns = 0;
    std::uint32_t done = 0;
    std::uint32_t calls_before_release = none;
    std::uint64_t start_ns = 0;
    /// The loop's key in `Lessons::endless_loops`.
    std::uint64_t loop = 0;
    PastCall compared{};
  };

  /// Only for long runs; see waiting/unwatched_calls.cpp.
  struct Watch {
    std::uint32_t calls = 0;
    /// A thread's first calls are watched, for the sake of coverage.
    std::uint32_t calls_left = 256;
    /// `calls` at the first call since the thread last changed a word, and how many since have been repeats.
    std::uint32_t quiet_from = 0;
    std::uint32_t repeats = 0;
    /// How often the thread has begun to repeat, and the next such wait in which it will not yield.
    std::uint32_t waits = 0;
    std::uint32_t impatient_wait = 1;
    /// The latest calls, by their key.
    struct Call {
      std::uint64_t key = 0;
      std::uint32_t number = 0;
      std::uint32_t first_event = 0;
    };
    std::array<Call, 32> recent{};
  };

  bool passes_unwatched(std::uint64_t operands);
  void note_repeat(std::uint32_t first_event);
  bool is_watched_now();
  void leave_if_state_is_new();
  void come_round(std::uint32_t previous, LoopCounts& counts, const Wait* sleep);
  void note_cycle(std::uint32_t origin);
  void wait_after(const model::Turn& turn, std::uint32_t origin, std::uint32_t kept_from, const Wait* sleep);
  void continue_counting(std::uint32_t previous, LoopCounts& counts);
  void continue_working(std::uint32_t previous, const LoopCounts& counts);
  void wait_as_endless(std::uint64_t loop, std::uint32_t previous, Wait wait);
  /// The latest turn's sleep or, for an endless loop that sleeps only now and then, the mean per turn.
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
  Watch watch_;
};

}  // namespace shmcheck::sim
