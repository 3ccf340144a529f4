// Whether a waiting thread has a reason to try again.
#pragma once

#include "shmcheck/sim/run/core/engine.hpp"

namespace shmcheck::sim {

/// The thread's events that have run, from index `first` on.
inline model::Events events_since(const Thread& thread, std::uint32_t first) {
  return engine().graph->events_between(thread.id, first, thread.executed);
}
inline model::Events watched_events(const Thread& thread) {
  return events_since(thread, thread.wait.first_watched);
}

/// `watched_events`, extended for a periodic wait to the whole turn that leads up to it.
inline model::Events failed_turn(const Thread& thread) {
  return events_since(thread, std::min(thread.wait.first_watched, thread.loops.periodic_from()));
}

/// Whether `turn` has missed a write of another thread, and so could go differently on the latest values.
bool has_unseen_write(const Thread& thread, model::Events turn);
inline bool has_unseen_write(const Thread& thread) {
  return has_unseen_write(thread, watched_events(thread));
}

/// Whether a search must give the thread another turn, since no revisit can show it some later write.
bool has_unrevisitable_write(const Thread& thread);

/// In a search: whether a thread that is not run could go on, which makes the execution a blocked one.
bool waits_in_vain(const Thread& thread);

/// Whether the event is in a turn that left its thread waiting, and so in no complete execution.
bool is_dropped(EventId event);

/// Whether `reader`'s failed turn reads a word that `writes` change.
bool watches(const Thread& reader, model::Events writes);

/// Whether the running thread's reads from index `first` on find only known writes, its own or long loops'.
bool reads_only_old_values(std::uint32_t first);

/// Whether the thread waits in a loop of the program, and not inside a modelled call.
inline bool is_in_loop(const Thread& thread) {
  return thread.status == Status::Waiting && thread.wait.after != Wait::Call;
}

/// Whether the thread could run, leaving aside the limits of virtual time (lag.hpp).
[[gnu::always_inline]] inline bool is_awake(const Thread& thread) {
  const Engine& state = engine();
  switch (thread.status) {
    case Status::Ready: return true;
    case Status::Parked: return thread.wait.cell->latest != none;
    case Status::Waiting:
    case Status::Yielding:
      return state.is_search && state.confirming_from == none ? has_unrevisitable_write(thread)
                                                              : has_unseen_write(thread);
    default: return false;
  }
}

}  // namespace shmcheck::sim
