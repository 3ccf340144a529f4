// Critical sections that do not conflict, in the spirit of LAPOR (Kokologiannakis, Raad and Vafeiadis,
// OOPSLA 2019).
//
// The search runs the program as if the lock were not there. If no section has an event, none can block. If
// there is no race either, no order of the sections differs from another.
#include <algorithm>

#include "shmcheck/sim/api/reductions.hpp"
#include "shmcheck/sim/run/core/events.hpp"
#include "shmcheck/sim/run/core/wake_conditions.hpp"
#include "shmcheck/sim/run/reductions/cells_apart.hpp"

namespace shmcheck::sim {

void require_quiet_section(const Thread& thread) {
  const WordApart* lock = thread.reductions.lock;
  const auto is_plan = [](EventId id) { return (*engine().graph)[id].kind == EventKind::Loop; };
  if (lock != nullptr && !std::ranges::all_of(events_since(thread, thread.reductions.locked_at), is_plan))
    refuse(lock->subject);
}

// The events have the form of the real ones, so that a script of this execution fits the real program.
bool lock_in_any_order(const Target& word) {
  if (!may_reduce(Reduction::Locks)) return false;
  Thread& self = running();
  const Subject subject = subject_of(Reduction::Locks, word.address);
  if (!may_reduce(subject) || self.loops.is_dry() || !may_be_shared(word.address)) return false;
  WordApart& lock = word_apart(word, subject);
  update_apart(own_cell(lock, ApartKind::Lock), Order::Acquire, true,
               [](Value) { return std::optional(Value{1}); });
  check_word_apart(word, lock, ApartKind::Lock);
  if (read_word(word) != 0) refuse(subject);
  require_quiet_section(self);
  self.reductions.lock = &lock;
  self.reductions.locked_at = self.executed;
  return true;
}

bool unlock_in_any_order(const Target& word) {
  Thread& self = running();
  WordApart* lock = self.reductions.lock;
  if (lock == nullptr || lock->identity != identity_of_word(word.address, word.size, Use::Write))
    return false;
  require_quiet_section(self);
  self.reductions.lock = nullptr;
  store(own_cell(*lock, ApartKind::Lock), 0, Order::Release);
  if (!self.loops.is_dry()) check_word_apart(word, *lock, ApartKind::Lock);
  return true;
}

}  // namespace shmcheck::sim
