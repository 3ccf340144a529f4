// A word on which threads do not meet: each makes its events on a cell of its own.
//
// That takes edges out of the graph, so the search covers every order of those events at once. It is exact
// unless the word has an access of another kind that is not ordered with them, which the race check finds.
#pragma once

#include <map>
#include <memory_resource>

#include "shmcheck/sim/run/core/reductions.hpp"
#include "shmcheck/sim/run/reductions/rounds.hpp"

namespace shmcheck::sim {

/// Accesses of one kind commute. The first are those of `UpdateFamily`.
enum class ApartKind : std::uint8_t { Add, And, Or, Xor, Arrival, Lock };

struct WordApart {
  std::uint64_t identity;
  Subject subject;
  std::pmr::map<std::pair<ThreadId, ApartKind>, Cell> cells{arena()};

  /// For arrivals: the round that is under way, the value that it began with, and what each adds.
  Round* round = nullptr;
  Value first_value = 0;
  Value step = 0;
  ArenaList<EventId> arrivals;
  /// The last arrival of the round before.
  EventId completion = none;
};

/// Validates the access, which may add an event.
WordApart& word_apart(const Target& word, Subject subject);

inline Cell& own_cell(WordApart& apart, ApartKind kind) { return apart.cells[{running().id, kind}]; }

/// After the running thread's events on `own_cell`, and before it changes the word.
void check_word_apart(const Target& word, const WordApart& apart, ApartKind kind);

/// Refuses the lock that the thread holds, if it has made an event since it took it.
void require_quiet_section(const Thread& thread);

}  // namespace shmcheck::sim
