// What the instructions of a program with loops do: from a state to all that can follow it.
#pragma once

#include <vector>

#include "shmcheck/tests/oracle/loop_memory.hpp"
#include "shmcheck/tests/oracle/loop_time.hpp"

namespace shmcheck::oracle::loops {

struct Rules {
  Timing timing = Timing::Free;
  /// See `Memory`.
  int history_depth = 1;
  Fault fault = Fault::None;
  bool has_spurious_events = true;

  bool operator==(const Rules&) const = default;
};

struct Successors {
  std::vector<Step> steps;
  /// False if a thread could take a step that `Timing::Certain` leaves out.
  bool are_all = true;
};

/// Counters stop above the largest number that they are compared with, so there are finitely many states.
/// Every lock blocks, since a failed attempt to take one tells nobody anything.
class Machine {
 public:
  Machine(const Program& program, Rules rules);

  State start() const;
  void expand(const State& state, Successors& next) const;
  const Time& time() const { return time_; }

 private:
  class Mover;

  /// Runs what no other thread can notice, up to the next instruction that one can.
  void run_unseen(State& state, int thread) const;
  Step crash(State state, int thread) const;
  std::uint8_t incremented(int value) const;

  const Program& program_;
  Rules rules_;
  Memory memory_;
  Time time_;
  int largest_count_ = LargestReported;
};

}  // namespace shmcheck::oracle::loops
