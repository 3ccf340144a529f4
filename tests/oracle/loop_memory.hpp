// Atomic words as histories of writes, of which each thread has a view: the machine of Kang, Hur, Lahav,
// Vafeiadis and Dreyer (POPL 2017) without promises. For relaxed, acquire and release accesses that is RC11.
// With histories of one write it is sequential consistency.
#pragma once

#include <optional>

#include "shmcheck/tests/oracle/loop_state.hpp"

namespace shmcheck::oracle::loops {

void join(View& view, const View& other);

class Memory {
 public:
  /// Writes that are more than `depth` back are forgotten. That loses behaviours, and adds none.
  Memory(const Program& program, int depth);

  /// `position` is at or after the thread's view.
  static void read(State& state, int thread, const Instruction& access, int position);

  /// Whether a write can come directly after the one at `position`.
  static bool has_room_after(const History& history, int position);
  void write_after(State& state, int thread, const Instruction& access, int position, int value) const;

  /// Drops the writes that no thread can read any more, so that a loop comes back to the same state.
  void forget_unreadable(State& state) const;

 private:
  int depth_;
  /// For each word, a bit for each thread that accesses it.
  std::array<unsigned, atomic_words> users_{};
};

}  // namespace shmcheck::oracle::loops
