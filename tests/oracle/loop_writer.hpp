// The phrases from which a generated thread is made, each drawn at random.
#pragma once

#include <optional>

#include "shmcheck/tests/oracle/loop_assembler.hpp"

namespace shmcheck::oracle::loops {

/// What all threads of a program agree on.
struct Style {
  /// Either every access is `SeqCst`, or none is.
  bool has_weak_orders = false;
  bool is_timed = false;
  /// Every access to `Data` and `Polls` holds it.
  Place guard = Mutex;
};

/// What a loop that has just been written does when it fails.
struct Retry {
  /// `Nowhere` if it counts nothing that is read.
  Place counter = Nowhere;
  bool gives_up = false;
};

class Writer : public Assembler {
 public:
  explicit Writer(const Style& style) : style_(style) {}

  /// One instruction, with a memory order that suits the style and the place.
  Writer& emit(Operation operation, Place place = Nowhere, int operand = 0, int expected = 0);

  /// Nothing, a short sleep or a long one.
  void maybe_delay();
  /// Often nothing. Otherwise an access to an atomic word, which may leave a note.
  void maybe_stray();
  /// Sets a note, fails, or does nothing.
  void react();
  /// The same, if the latest instruction's result is `value`.
  void react_to(int value);

  /// Stores to an atomic word, or to `Data` under the guard.
  void set(Place flag, int value);
  /// Leaves a note or fails unless the word, or `Data`, holds `value`.
  void examine(Place variable, int value);

  /// The end of a failed turn: it may count, give up and pause, and then goes to `top`.
  Retry retry(Label top, Label gave_up, int timer_ticks = 0);
  /// If the loop that comes next is to give up by the clock, starts its timer. Returns its ticks, or 0.
  int maybe_start_timer();

  /// A loop until `flag` holds `value`, in any of the ways to poll.
  Retry await(Place flag, int value, Label gave_up);
  /// Goes to `target` if the loop ended in one particular early turn.
  void single_out_a_turn(const Retry& loop, Label target);

 private:
  void probe(Place flag, int value, Label found);
  void spin_by_the_clock(Place flag, int value, Label gave_up);

  Style style_;
};

}  // namespace shmcheck::oracle::loops
