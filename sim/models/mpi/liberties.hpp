// What the standard leaves to a library, as choices of the search. The library asks through `MPIX_Tool`.
//
// Which message a wildcard takes, which request is returned and whether a test says "not yet" are always
// choices. The others are optional. Each is left as the library has it until a run shows that the program
// could notice, and docs/checking-mpi.md argues that some run does if any execution could.
#pragma once

#include "shmcheck/sim/models/mpi/call.hpp"

namespace shmcheck::sim::mpi {

int answer_question(MPIX_Question question, int answers);
void end_optional_wait();

/// Called at the end of `MPI_Init`.
void agree_on_waiting();

// What a run shows.

/// The open call's outcome may depend on which rank is first.
void note_order_sensitive();
/// The rank cancels a receive.
void note_cancellation();
/// What a call may wait for, although MPI does not guarantee that it does. One of these is set.
struct OptionalWait {
  /// Its receive.
  std::shared_ptr<const Message> message;
  /// All its members.
  std::shared_ptr<const Round> round;
  Moment post;
};

/// The open call is about to return, with or without that wait.
void note_optional_wait(OptionalWait wait);
/// Called before a monitored call. True if the thread has touched shared state outside MPI since its last
/// one.
bool note_own_steps();
/// Called after the `before` handler of a call that other ranks may notice.
void note_influence();
/// Called after the `after` handler of any monitored call.
void note_return();
/// A start that could have been deferred past a call that communicates.
void note_deferrable_start(ChoiceKey start);

/// Requires the choices that this run has shown a need for. Called once every rank has entered
/// `MPI_Finalize`.
void judge_liberties();

}  // namespace shmcheck::sim::mpi
