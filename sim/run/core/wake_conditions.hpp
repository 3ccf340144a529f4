// Whether a waiting thread has a reason to try again.
#pragma once

#include "shmcheck/sim/run/core/engine.hpp"

namespace shmcheck::sim {

/// The thread's events that have run, from index `first` on.
inline model::Events events_since(const Thread& thread, std::uint32_t first) {
  return engine().graph->events_of(thread.id).first(thread.executed).subspan(first);
}
inline model::Events watched_events(const Thread& thread) {
  return events_since(thread, thread.wait.first_watched);
}

/// The same, but for a periodic wait with the whole turn that leads up to it.
inline model::Events failed_turn(const Thread& thread) {
  return events_since(thread, std::min(thread.wait.first_watched, thread.loops.periodic_from()));
}

/// Whether the turn could go differently on the latest values.
bool has_unseen_write(const Thread& thread, model::Events turn);
inline bool has_unseen_write(const Thread& thread) {
  return has_unseen_write(thread, watched_events(thread));
}

/// Whether a search must give the thread another turn, since no revisit can show it some later write.
bool has_unrevisitable_write(const Thread& thread);

/// Of a thread that a search does not run: whether it could go on, so that the execution is not a real one.
bool waits_in_vain(const Thread& thread);

/// Whether the event is in a turn that left its thread waiting, and so in no complete execution.
bool is_dropped(EventId event);

/// Whether `reader`'s failed turn reads a word that `writes` change.
bool watches(const Thread& reader, model::Events writes);

/// Whether the running thread's reads from index `first` on have only its own and other long loops' writes to
/// tell it.
bool reads_only_old_values(std::uint32_t first);

/// Whether it waits in a loop of the program, and not in a call.
inline bool is_in_loop(const Thread& thread) {
  return thread.status == Status::Waiting && thread.wait.after != Wait::Call;
}

/// Whether it could run, were it not for the time.
[[gnu::always_inline]] inline bool is_awake(const Thread& thread) {
  const Engine& state = engine();
  switch (thread.status) {
    case Status::Ready: return true;
    case Status::Sleeping: return thread.wait.cell->latest != none;
    case Status::Waiting:
    case Status::Yielding:
      return state.revisits_reads && state.confirming_from == none ? has_unrevisitable_write(thread)
                                                                   : has_unseen_write(thread);
    default: return false;
  }
}

}  // namespace shmcheck::sim
