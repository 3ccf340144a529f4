// Lets a run start in the middle of the one before, so that the events they share are not run again.
//
// A checkpoint copies what all threads share, the running thread and the memory of its process. Any other
// is copied only when it next runs. Where checkpoints are taken changes the cost of a run, never its result.
#pragma once

#include <bitset>
#include <cstdint>
#include <vector>

#include "shmcheck/sim/engine/thread.hpp"
#include "shmcheck/sim/engine/undo_log.hpp"

namespace shmcheck::sim {

class Checkpoints {
 public:
  /// From outside the fibers. Returns to the latest checkpoint at which only events below `unchanged` had
  /// run. If there is none, it returns false, and no thread is left.
  bool go_back(model::EventId unchanged);

  /// Whether runs have had to start again at an event like the one that `thread` is about to run.
  bool is_wanted(const Thread& thread) const { return wanted_[site_of(thread)]; }
  /// Takes one if that is worth its cost. If a later run starts there, this returns again, with true.
  bool take();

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

  /// Tells events apart by the call that they belong to.
  using Site = std::uint16_t;
  static Site site_of(const Thread& thread) {
    return static_cast<Site>((thread.gate.registers.rip * 2 + (thread.is_inside_call ? 1 : 0)) % site_count);
  }

 private:
  static constexpr std::size_t site_count = 1 << 15;

  struct Checkpoint {
    /// No event from this one on had run.
    model::EventId bound;
    std::uint64_t number;
    std::uint64_t work;
    UndoLog::Mark first_copy;
    UndoLog::Mark first_change;
  };

  bool is_worth_taking();
  void save_shared_state();
  void save_thread(Thread& thread, UndoLog& log) const;
  void save_process(Process& process, UndoLog& log) const;

  /// The first `count_` are in use.
  std::vector<Checkpoint> checkpoints_;
  std::uint32_t count_ = 0;
  std::uint64_t latest_ = 0;
  std::uint64_t taken_ = 0;
  /// The work that had been done when all were last dropped.
  std::uint64_t work_at_drop_ = 0;
  /// As last seen.
  std::uint64_t store_bytes_ = 0;
  UndoLog copies_;
  UndoLog changes_;
  bool has_gone_back_ = false;
  std::bitset<site_count> wanted_;
};

}  // namespace shmcheck::sim
