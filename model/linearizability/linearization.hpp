// Looks for an order of a history's operations that fits their specification.
#pragma once

#include "shmcheck/model/linearizability/history.hpp"

namespace shmcheck::model::linear {

enum class Answer : std::uint8_t { Fits, DoesNotFit, TooHard };

struct Linearization {
  struct Refusal {
    OperationId operation;
    Number expected;
  };

  Answer answer = Answer::DoesNotFit;
  /// If none fits: the longest order of some operations that does, and why none of those that could come next
  /// can.
  std::vector<OperationId> longest;
  std::vector<Refusal> refusals;
};

/// An operation must come after each whose return precedes its call. This is the search of Wing and Gong
/// (1993) with Lowe's (2017) memory of the states that it has seen, of which it tries at most `most_steps`.
Linearization linearize(Automaton& automaton, const Precedence& precedence, std::size_t most_steps);

struct TimingVerdict {
  Answer answer = Answer::Fits;
  /// The start of a timing, however it goes on, in which no order fits.
  Timing timing;
};

/// Whether some order fits in every timing that keeps `precedence`.
TimingVerdict linearize_every_timing(Automaton& automaton, const Precedence& precedence,
                                     std::size_t most_steps);

/// Adds points to `timing` for as long as `precedence` allows any.
void extend_timing(Timing& timing, const Precedence& precedence);

/// `timing` has all points of the history.
Precedence precedence_of(const Timing& timing, std::size_t threads);

}  // namespace shmcheck::model::linear
