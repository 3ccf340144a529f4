#include "shmcheck/sim/engine/scheduler.hpp"

#include <algorithm>
#include <cerrno>

#include "shmcheck/sim/engine/dead_ends.hpp"
#include "shmcheck/sim/engine/deferred.hpp"
#include "shmcheck/sim/engine/events.hpp"
#include "shmcheck/sim/engine/news.hpp"
#include "shmcheck/sim/engine/quiescence.hpp"
#include "shmcheck/sim/engine/signals.hpp"
#include "shmcheck/sim/memory/overlay.hpp"
#include "shmcheck/sim/memory/regions.hpp"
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
  bool is_stalled(ThreadId id) const override { return engine().thread(id).status == Status::Stalled; }

  Current current() const override {
    const Thread& self = running();
    if (self.status == Status::Ready) return {self.id, true, self.is_inside_call};
    return {self.id, can_run(self.id), false};
  }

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

  bool would_wait(ThreadId id) const override {
    const Thread& thread = engine().thread(id);
    const PendingRead& read = thread.pending_read;
    if ((read.state == 0 && read.is_busy == nullptr) || thread.process->has_relatives) return false;
    const Value latest = read_word({layout::pointer(read.address), read.size});
    if (read.is_busy != nullptr) return (*read.is_busy)(latest);
    return !thread.shares_stack && engine().failed_turns.contains(read.state, latest);
  }

  EventId missed_write() const override { return engine().missed_write; }

  ThreadId next_to_run(ThreadId id) const override {
    if (id == 0 && can_run(0)) return 0;
    id = std::max(id, engine().first_unended);
    while (id < bound() && (engine().thread(id).status == Status::Ended || !can_run(id))) ++id;
    return id < bound() ? id : none;
  }
};

bool has_run(const Event& event) {
  const Engine& state = engine();
  return event.thread < state.thread_bound && state.thread(event.thread).executed > event.index;
}

// In the graph's own order as far as reads-from allows, which keeps checkpoints valid for longest.
Thread& next_to_replay() {
  if (running().open_update != none && recorded_next(running()) != none) return running();
  Engine& state = engine();
  const model::Graph& graph = *state.graph;
  if (state.run_bound == state.events_run) state.first_unrun = state.run_bound;
  while (state.first_unrun != state.events_run && has_run(graph[state.first_unrun])) ++state.first_unrun;
  const Event& first = graph[state.first_unrun];
  if (first.index != 0 && (first.source < state.first_unrun || first.source == none))
    return state.thread(first.thread);
  for (EventId needed = state.first_unrun;;) {
    const ThreadId id = graph[needed].thread;
    const bool exists = id < state.thread_bound && state.thread(id).status != Status::Absent;
    needed = graph[graph.events_of(id)[exists ? state.thread(id).executed : 0]].source;
    if (needed != none && !has_run(graph[needed])) continue;
    if (!exists) diverged();
    return state.thread(id);
  }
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
  const ThreadId next = state.strategy->schedule(RunnableThreads());
  return next != none ? state.thread(next) : resolve_quiescence();
}

void switch_to(Thread& next, bool gives_turn) {
  Engine& state = engine();
  state.checkpoints.before_change(next);
  state.checkpoints.before_change(*next.process);
  next.has_turn = gives_turn;
  ++state.switches;
  state.current = &next;
  shmcheck_gate = &next.gate;
  local_bases = {layout::pointer(layout::address_of(next.process->home, layout::process_locals)),
                 layout::pointer(next.model_locals)};
  if (next.process->has_relatives) bring_in(*next.process);
  errno = next.saved_errno;
  state.fibers.resume(next.id);
}

/// True if a later run has started there.
bool offer_checkpoint(const Thread& self) {
  Engine& state = engine();
  const EventId size = state.events_run;
  if (size != state.run_bound || size == 0) return false;
  state.spot = Checkpoints::spot_after(size - 1, (*state.graph)[size - 1]);
  // Not where the thread was chosen only because no other could run: that choice cannot be made twice.
  return state.checkpoints.is_wanted(state.spot, size) && self.expiry == Expiry::None &&
         (self.status == Status::Ready || self.status == Status::Waiting ||
          self.status == Status::Sleeping) &&
         state.checkpoints.take(state.spot);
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

void offer_to_postpone(const Thread& thread, std::uint32_t first_watched) {
  const Engine& state = engine();
  if (!state.revisits_reads || state.unreplayed != 0 || first_watched == thread.executed) return;
  const RunnableThreads threads;
  if (threads.next_to_run(0) == thread.id && threads.next_to_run(thread.id + 1) == none) return;
  const EventId first = state.graph->events_of(thread.id)[first_watched];
  if (state.strategy->postpones(first)) revise(first);
}

}  // namespace

void reschedule() {
  Engine& state = engine();
  Thread& self = running();
  // A run that starts at the checkpoint has another graph, so it chooses again.
  do {
    Thread& next = choose_next();
    if (&next != &self) {
      self.saved_errno = errno;
      switch_to(next, true);
    }
  } while (state.events_run <= state.last_checkpoint && offer_checkpoint(self));
  self.has_turn = true;
}

void stop_if_recorded() {
  if (recorded_expiry() == Expiry::Killed) expire(Expiry::Killed);
}

Expiry suspend(Status status, const Wait& wait) {
  Thread& self = running();
  if (status == Status::Waiting) offer_to_postpone(self, wait.first_watched);
  self.status = status;
  self.wait = wait;
  if (status == Status::Waiting && !wait.stores) self.wait.last_read = judge_failed_turn(wait.first_watched);
  if (self.wait.last_read != none) ++engine().watched_waits;
  reschedule();
  if (self.wait.last_read != none) --engine().watched_waits;
  self.status = Status::Ready;
  // It may compute for long before its next event, so it must ask for that turn.
  if (status == Status::Stalled || status == Status::Dormant) self.has_turn = false;
  const Expiry expiry = engine().unreplayed != 0 ? recorded_expiry() : self.expiry;
  self.expiry = Expiry::None;
  if (expiry != Expiry::None) {
    expire(expiry);
  } else if (wait.stores) {
    notice_overwritten_store(self);
  }
  return expiry;
}

void retire(Status status) {
  if (status == Status::Discarded) judge_failed_turn(0);
  running().status = status;
  Engine& state = engine();
  while (state.first_unended < state.thread_bound &&
         state.thread(state.first_unended).status == Status::Ended)
    ++state.first_unended;
  if (recorded_next(running()) == none) reschedule();
  diverged();
}

void end_execution(Outcome outcome) {
  engine().outcome = outcome;
  engine().fibers.resume_caller();
  __builtin_unreachable();
}

void revise(EventId first) {
  engine().revised_from = first;
  end_execution(Outcome::Revised);
}

void start_over() {
  engine().strategy->start_over();
  revise(0);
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

void run_threads(Thread& first) { switch_to(first, false); }

}  // namespace shmcheck::sim
