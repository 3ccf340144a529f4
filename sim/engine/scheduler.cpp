#include "shmcheck/sim/engine/scheduler.hpp"

#include <algorithm>
#include <cerrno>

#include "shmcheck/sim/engine/deferred.hpp"
#include "shmcheck/sim/engine/events.hpp"
#include "shmcheck/sim/engine/news.hpp"
#include "shmcheck/sim/engine/quiescence.hpp"
#include "shmcheck/sim/engine/signals.hpp"
#include "shmcheck/sim/memory/overlay.hpp"
#include "shmcheck/sim/os/process.hpp"

namespace shmcheck::sim {
namespace {

using model::Event;
using model::EventId;
using model::EventKind;
using model::none;

class RunnableThreads final : public Threads {
 public:
  ThreadId bound() const override { return engine().thread_bound; }
  ThreadId current() const override { return running().id; }
  bool is_stalled(ThreadId id) const override { return engine().thread(id).status == Status::Stalled; }
  bool inside_call() const override { return running().status == Status::Ready && running().is_inside_call; }

  bool can_run(ThreadId id) const override {
    const Engine& state = engine();
    const Thread& thread = state.thread(id);
    switch (thread.status) {
      case Status::Ready: return true;
      case Status::Sleeping: return thread.wait.cell->latest != none;
      case Status::Waiting:
      // Reads that justify an expiry cannot be revisited, so their turn is extended instead.
      case Status::Parked:
        return has_news(thread, state.revisits_reads ? state.graph->frozen_bound() : none) ||
               overwriting_write(thread) != none;
      default: return false;
    }
  }

  bool any() const {
    if (running().status == Status::Ready) return true;
    for (ThreadId id = 0; id < bound(); ++id) {
      if (can_run(id)) return true;
    }
    return false;
  }
};

bool can_replay(const Thread& thread) {
  const Engine& state = engine();
  const model::Graph& graph = *state.graph;
  const EventId next = recorded_next(thread);
  if (next == none || thread.status == Status::Absent) return false;
  if (state.expiries_run < graph.expiries().size() && next >= graph.expiries()[state.expiries_run]) {
    return next == graph.size() - state.unreplayed;
  }
  const EventId source = graph[next].source;
  return source == none || (graph[source].thread < state.thread_bound &&
                            state.thread(graph[source].thread).executed > graph[source].index);
}

Thread& next_to_replay() {
  if (can_replay(running())) return running();
  const Engine& state = engine();
  for (ThreadId step = 1, id = running().id; step < state.thread_bound; ++step) {
    if (++id == state.thread_bound) id = 0;
    if (can_replay(state.thread(id))) return state.thread(id);
  }
  diverged();
}

Thread& choose_next() {
  Engine& state = engine();
  if (state.unreplayed != 0) return next_to_replay();
  if (state.open_updates != 0) {
    if (running().open_update != none) return running();
    for (ThreadId id = 0;; ++id) {
      if (state.thread(id).open_update != none) return state.thread(id);
    }
  }
  const RunnableThreads threads;
  return threads.any() ? state.thread(state.strategy->schedule(threads)) : resolve_quiescence();
}

void switch_to(Thread& next) {
  Engine& state = engine();
  ++state.switches;
  state.current = &next;
  shmcheck_gate = &next.gate;
  if (next.process->has_relatives) bring_in(*next.process);
  errno = next.saved_errno;
  state.fibers.resume(next.id);
}

void reschedule() {
  Thread& self = running();
  Thread& next = choose_next();
  next.has_turn = true;
  if (&next == &self) return;
  self.saved_errno = errno;
  switch_to(next);
}

/// How the graph says that the running thread's wait ends.
Expiry recorded_expiry() {
  const EventId next = recorded_next(running());
  if (next == none || (*engine().graph)[next].kind != EventKind::Expiry) return Expiry::None;
  return static_cast<Expiry>((*engine().graph)[next].value);
}

void expire(Expiry expiry) {
  running().has_turn = false;
  run_expiry(expiry);
  if (expiry == Expiry::Killed) stop_doomed_thread();
}

/// Makes the next turn depend on the write that calls for it, so that no revisit keeps one without the other.
void notice_overwritten_store(const Thread& thread) {
  const EventId next = recorded_next(thread);
  const model::Graph& graph = *engine().graph;
  const EventId write = next == none          ? overwriting_write(thread)
                        : graph[next].awaited ? graph[next].source
                                              : none;
  if (write != none) run_notice(write);
}

void give_up_at_dead_end(const Thread& thread, std::uint32_t first_watched) {
  const Engine& state = engine();
  if (!state.revisits_reads || recorded_next(thread) != none) return;
  const auto turn = state.graph->events_of(thread.id).subspan(first_watched);
  if (turn.empty() || turn.front() < state.graph->frozen_bound()) return;
  const auto last_read =
      std::find_if(turn.rbegin(), turn.rend(), [&](EventId id) { return is_read((*state.graph)[id]); });
  if (last_read != turn.rend() && state.strategy->is_dead_end(*last_read)) end_execution(Outcome::Blocked);
}

}  // namespace

void take_turn() {
  Thread& self = running();
  if (!self.has_turn) reschedule();
  self.has_turn = false;
  if (engine().graph->frozen_bound() != 0 && recorded_expiry() == Expiry::Killed) expire(Expiry::Killed);
}

Expiry suspend(Status status, const Wait& wait) {
  Thread& self = running();
  if (status == Status::Waiting && !wait.stores) give_up_at_dead_end(self, wait.first_watched);
  self.status = status;
  self.wait = wait;
  self.expiry = Expiry::None;
  reschedule();
  self.status = Status::Ready;
  // It may compute for long before its next event, so it must ask for that turn.
  if (status == Status::Stalled || status == Status::Dormant) self.has_turn = false;
  const Expiry expiry = engine().unreplayed != 0 ? recorded_expiry() : self.expiry;
  if (expiry != Expiry::None) {
    expire(expiry);
  } else if (wait.stores) {
    notice_overwritten_store(self);
  }
  return expiry;
}

void retire(Status status) {
  if (status == Status::Discarded) give_up_at_dead_end(running(), 0);
  running().status = status;
  if (recorded_next(running()) == none) reschedule();
  diverged();
}

void end_execution(Outcome outcome) {
  engine().outcome = outcome;
  engine().fibers.resume_caller();
  __builtin_unreachable();
}

void diverged() {
  unsupported(
      "behaviour that changes between two runs with the same choices, as from reading uninitialised "
      "memory or from code that is not instrumented,");
}

void stall() {
  settle();
  end_if_silent_too_long();
  if (recorded_next(running()) != none && recorded_expiry() != Expiry::Killed) return;
  constexpr std::uint32_t sleeps_until_dormant = 10'000;
  suspend(running().sleeps >= sleeps_until_dormant ? Status::Dormant : Status::Stalled);
}

void run_threads() { switch_to(engine().thread(0)); }

}  // namespace shmcheck::sim
