// Lets a run start in the middle of the one before, so that the events they share are not run again.
//
// A checkpoint copies the shared state, the running thread and its process's memory. Other threads and
// processes are copied when they next run. Where checkpoints are taken changes a run's cost, not its result.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "shmcheck/sim/base/undo_log.hpp"
#include "shmcheck/sim/run/core/thread_state.hpp"

namespace shmcheck::sim {

class Checkpoints {
 public:
  /// Called outside the fibers. Restores the latest checkpoint at which only events below `unchanged` had
  /// run. If there is none, resets the execution, which leaves no thread, and returns false.
  bool go_back(EventId unchanged);

  /// A small hash of a graph prefix's last event, under which statistics about that prefix are kept.
  using Spot = std::uint16_t;
  static Spot spot_after(EventId id, const Event& last) {
    return static_cast<Spot>((id * 0x9e5 + last.thread * 0x3b + last.index * 0x151) % spot_count);
  }

  /// Called when exactly the first `size` events have run. Whether earlier runs had to go back to `spot`.
  bool is_wanted(Spot spot, EventId size) {
    Visits& visits = visits_[spot];
    if (size > unchanged_ && ++visits.passes == most_visits) visits.fade();
    return visits.returns != 0;
  }
  /// Takes a checkpoint if it pays, and returns false. Like `setjmp`, returns true when a run starts there.
  bool take(Spot spot);

  /// Save a thread before it runs or its record changes, and a process before its memory changes.
  void before_change(Thread& thread) {
    if (thread.saved_for != latest_) save_thread(thread, changes_);
  }
  void before_change(Process& process) {
    if (process.saved_for != latest_) save_process(process, changes_);
  }

  /// The log for other state that going back must restore; null if there is no checkpoint.
  UndoLog* changes() { return count_ == 0 ? nullptr : &changes_; }
  /// For after a change that cannot be undone.
  void drop_all();

  /// The unique number of the latest checkpoint; 0 if there is none.
  std::uint64_t latest() const { return latest_; }

 private:
  static constexpr std::size_t spot_count = 1 << 13;
  static constexpr std::uint8_t most_visits = 128;

  /// How often runs have passed a spot with new events, and how often they have had to go back to it.
  struct Visits {
    void fade() {
      passes /= 2;
      returns /= 2;
    }

    std::uint8_t passes = 0;
    std::uint8_t returns = 0;
  };

  struct Checkpoint {
    /// No event from this one on had run.
    EventId bound;
    std::uint64_t number;
    std::uint64_t work;
    UndoLog::Mark first_copy;
    UndoLog::Mark first_change;
  };

  bool is_worth_taking(Visits visits);
  void save_shared_state();
  void save_thread(Thread& thread, UndoLog& log) const;
  void save_process(Process& process, UndoLog& log) const;

  std::vector<Checkpoint> checkpoints_;
  std::uint32_t count_ = 0;
  /// The events below this one are as in the run before.
  EventId unchanged_ = 0;
  std::uint64_t latest_ = 0;
  std::uint64_t taken_ = 0;
  /// `work_done()` at the latest `drop_all`.
  std::uint64_t work_at_drop_ = 0;
  /// The latest result of `SharedStore::bytes_to_save`, which is slow to ask for.
  std::uint64_t store_bytes_ = 0;
  UndoLog copies_;
  UndoLog changes_;
  bool has_gone_back_ = false;
  std::array<Visits, spot_count> visits_{};
};

}  // namespace shmcheck::sim
