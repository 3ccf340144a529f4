// Lets a run start in the middle of the one before, so that the events they share are not run again.
//
// A checkpoint copies what all threads share, the running thread and the memory of its process. Any other
// thread or process is copied only when it next runs. Where checkpoints are taken changes the cost of a run,
// never its result.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "shmcheck/sim/base/undo_log.hpp"
#include "shmcheck/sim/run/core/thread_state.hpp"

namespace shmcheck::sim {

class Checkpoints {
 public:
  /// From outside the fibers. Returns to the latest checkpoint at which only events below `unchanged` had
  /// run. If there is none, it returns false, and no thread is left.
  bool go_back(EventId unchanged);

  /// Tells a graph's prefixes apart, roughly, by their last event.
  using Spot = std::uint16_t;
  static Spot spot_after(EventId id, const Event& last) {
    return static_cast<Spot>((id * 0x9e5 + last.thread * 0x3b + last.index * 0x151) % spot_count);
  }

  /// The graph's first `size` events have run, and no others. Whether runs have had to come back to there.
  bool is_wanted(Spot spot, EventId size) {
    Visits& visits = visits_[spot];
    if (size > unchanged_ && ++visits.passes == most_visits) visits.fade();
    return visits.returns != 0;
  }
  /// Takes one if that is worth its cost. If a later run starts there, this returns again, with true.
  bool take(Spot spot);

  /// To be called before the thread runs, or anything else changes its record.
  void before_change(Thread& thread) {
    if (thread.saved_for != latest_) save_thread(thread, changes_);
  }
  /// The same for the process's memory.
  void before_change(Process& process) {
    if (process.saved_for != latest_) save_process(process, changes_);
  }

  /// For whatever else must be undone on the way back; null if there is no checkpoint.
  UndoLog* changes() { return count_ == 0 ? nullptr : &changes_; }
  /// Something has happened that cannot be undone.
  void drop_all();

  /// A number that no other checkpoint has had; 0 if there is none.
  std::uint64_t latest() const { return latest_; }

 private:
  static constexpr std::size_t spot_count = 1 << 13;
  static constexpr std::uint8_t most_visits = 128;

  /// How often runs have reached a spot by a new way, and have had to come back to it.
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

  /// The first `count_` are in use.
  std::vector<Checkpoint> checkpoints_;
  std::uint32_t count_ = 0;
  /// The events below this one are as in the run before.
  EventId unchanged_ = 0;
  std::uint64_t latest_ = 0;
  std::uint64_t taken_ = 0;
  /// The work that had been done when all were last dropped.
  std::uint64_t work_at_drop_ = 0;
  /// As last seen.
  std::uint64_t store_bytes_ = 0;
  UndoLog copies_;
  UndoLog changes_;
  bool has_gone_back_ = false;
  std::array<Visits, spot_count> visits_{};
};

}  // namespace shmcheck::sim
