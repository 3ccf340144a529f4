// Chooses the next thread and switches to it, and suspends and wakes threads that wait.
#include "shmcheck/sim/run/core/scheduler.hpp"

#include <algorithm>
#include <cerrno>

#include "shmcheck/sim/api/judging.hpp"
#include "shmcheck/sim/run/core/events.hpp"
#include "shmcheck/sim/run/core/reductions.hpp"
#include "shmcheck/sim/run/core/regions.hpp"
#include "shmcheck/sim/run/core/silence.hpp"
#include "shmcheck/sim/run/core/wake_conditions.hpp"
#include "shmcheck/sim/run/memory/private_memory.hpp"
#include "shmcheck/sim/run/waiting/dry_run.hpp"
#include "shmcheck/sim/run/waiting/missed_writes.hpp"
#include "shmcheck/sim/run/waiting/quiescence.hpp"

namespace shmcheck::sim {
namespace {

class RunnableThreads final : public Threads {
 public:
  RunnableThreads() {
    if (engine().has_slept && engine().confirming_from == none) horizon_.emplace(nullptr);
  }

  const Horizon* horizon() const { return horizon_ ? &*horizon_ : nullptr; }
  ThreadId bound() const override { return engine().thread_bound; }

  Current current() const override {
    const Thread& self = running();
    if (self.status == Status::Ready && !horizon_) return {self.id, true, self.is_inside_call};
    const bool runs = can_run(self.id);
    return {self.id, runs, runs && self.status == Status::Ready && self.is_inside_call};
  }

  Readiness readiness(ThreadId id) const override {
    const Thread& thread = engine().thread(id);
    Readiness readiness = Readiness::Ready;
    if (!is_awake(thread)) {
      readiness = thread.status == Status::Yielding  ? Readiness::Yielding
                  : thread.status == Status::Stalled ? Readiness::Stalled
                  : is_in_loop(thread)               ? Readiness::Looping
                                                     : Readiness::Blocked;
    }
    if (!horizon_) return readiness;
    if (readiness == Readiness::Blocked)
      return !engine().is_search && horizon_->is_due(thread) ? Readiness::Ready : readiness;
    if (horizon_->needs_turn_of(thread)) return Readiness::Ready;
    return readiness != Readiness::Looping && horizon_->holds(thread) ? Readiness::Held : readiness;
  }

  ThreadId due() const override {
    for (ThreadId id = 0; horizon_ && id < bound() && horizon_->has_moved_on(); ++id) {
      if (!is_awake(engine().thread(id)) && horizon_->is_due(engine().thread(id))) return id;
    }
    return none;
  }

  bool can_expire(ThreadId id) const override {
    if (!horizon_ || id >= bound()) return false;
    const Thread& thread = engine().thread(id);
    return !is_awake(thread) && !is_in_loop(thread) && expiry_ns(thread) != never_ns;
  }

  bool is_past_bound(ThreadId id) const override { return engine().thread(id).loops.is_past_bound(); }
  bool is_blocked() const override { return has_thread_waiting_in_vain(); }
  [[noreturn]] void give_up() const override { end_execution(Outcome::Blocked); }
  void retry(ThreadId id) const override { set_wake(engine().thread(id), Wake::Retry); }

  void grant_burst(std::uint32_t steps) const override { engine().burst = steps; }

  bool would_wait(ThreadId id) const override {
    const Thread& thread = engine().thread(id);
    const PendingRead& read = thread.pending_read;
    if ((read.state == 0 && read.is_busy == nullptr) || thread.process->has_relatives ||
        !engine().optimisations.waiters_last)
      return false;
    const Value latest = read_word({layout::pointer(read.address), read.size});
    if (read.is_busy != nullptr) return (*read.is_busy)(latest);
    return !thread.shares_stack && engine().failed_turns.contains(read.state, latest);
  }

  std::uint32_t next_word(ThreadId id) const override { return engine().thread(id).word_in_page; }

  std::uint32_t next_place(ThreadId id) const override {
    Thread& thread = engine().thread(id);
    return thread.executed == 0 ? 0 : thread.loops.history().place();
  }

  EventId missed_write() const override { return engine().missed_write; }

  ThreadId next_to_run(ThreadId id) const override {
    if (id == 0 && can_run(0)) return 0;
    id = std::max(id, engine().first_unended);
    while (id < bound() && (engine().thread(id).status == Status::Ended || !can_run(id))) ++id;
    return id < bound() ? id : none;
  }

 private:
  std::optional<Horizon> horizon_;
};

bool has_run(const Event& event) {
  const Engine& state = engine();
  return event.thread < state.thread_bound && state.thread(event.thread).executed > event.index;
}

// Replays in the graph's own order as far as reads-from allows, which keeps checkpoints valid for longest.
Thread& next_to_replay() {
  if (running().open_update != none && recorded_next(running()) != none) return running();
  Engine& state = engine();
  const Graph& graph = *state.graph;
  std::vector<EventId>& goals = state.replay_goals;
  while (!goals.empty() && has_run(graph[goals.back()])) goals.pop_back();
  if (goals.empty()) {
    if (state.run_bound == state.events_run) state.first_unrun = state.run_bound;
    while (state.first_unrun != state.events_run && has_run(graph[state.first_unrun])) ++state.first_unrun;
    const Event& first = graph[state.first_unrun];
    if (first.index != 0 && (first.source < state.first_unrun || first.source == none))
      return state.thread(first.thread);
    goals.push_back(state.first_unrun);
  }
  for (EventId needed = goals.back();; goals.push_back(needed)) {
    const ThreadId id = graph[needed].thread;
    const bool exists = id < state.thread_bound && state.thread(id).status != Status::Absent;
    needed = graph[graph.events_of(id)[exists ? state.thread(id).executed : 0]].source;
    if (needed != none && !has_run(graph[needed])) continue;
    if (!exists) diverged();
    return state.thread(id);
  }
}

[[gnu::always_inline]] inline Thread& ask_strategy() {
  Engine& state = engine();
  // A search looks for livelocks once threads are past the bound. A script has no bound, so look each time.
  if (state.is_scripted) end_if_livelock();
  const RunnableThreads threads;
  const ThreadId id = state.strategy->schedule(threads);
  if (id == none) return resolve_quiescence(threads.horizon());
  Thread& next = state.thread(id);
  if (threads.can_expire(id)) set_wake(next, Wake::Deadline);
  return next;
}

[[gnu::noinline]] Thread& next_in_long_run() {
  if (running().status == Status::Ready && running().is_inside_call) return running();
  engine().burst = 0;
  end_window_if_full();
  Thread& next = ask_strategy();
  record_if_due(next);
  return next;
}

Thread& choose_next() {
  Engine& state = engine();
  if (state.unreplayed != 0) return next_to_replay();
  if (state.open_updates != 0 && running().open_update != none) return running();
  if (state.is_joint_dry_run || running().loops.is_dry()) return next_in_dry_run();
  for (ThreadId id = 0; state.open_updates != 0; ++id) {
    if (state.thread(id).open_update != none) return state.thread(id);
  }
  return state.is_long ? next_in_long_run() : ask_strategy();
}

[[gnu::always_inline]] inline void make_current(Thread& next, bool is_scheduled) {
  Engine& state = engine();
  state.checkpoints.before_change(next);
  state.checkpoints.before_change(*next.process);
  next.is_scheduled = is_scheduled;
  ++state.switches;
  state.current = &next;
  shmcheck_gate = &next.gate;
  local_bases = {layout::pointer(layout::address_of(next.process->home, layout::process_locals)),
                 layout::pointer(next.model_locals)};
  if (next.process->has_relatives) bring_in(*next.process);
  errno = next.saved_errno;
}

void switch_to(Thread& next, bool is_scheduled) {
  make_current(next, is_scheduled);
  engine().fibers.resume(next.id);
}

/// May take a checkpoint here. True when a later run has started from it.
bool offer_checkpoint(const Thread& self) {
  Engine& state = engine();
  const EventId size = state.events_run;
  if (size != state.run_bound || size == 0) return false;
  state.spot = Checkpoints::spot_after(size - 1, (*state.graph)[size - 1]);
  // No checkpoint where the thread was chosen only because no other could run: that choice cannot be redone.
  return state.checkpoints.is_wanted(state.spot, size) && self.wake == Wake::Write &&
         (self.status == Status::Ready || self.status == Status::Waiting || self.status == Status::Parked) &&
         state.checkpoints.take(state.spot);
}

/// How the graph says that the running thread's wait ends.
Wake recorded_wake() {
  const EventId next = recorded_next(running());
  if (next == none) return Wake::Write;
  const Event& event = (*engine().graph)[next];
  if (event.kind == EventKind::Loop && event.value == LoopPlan::Retry) return Wake::Retry;
  return event.kind == EventKind::Expiry ? static_cast<Wake>(event.value) : Wake::Write;
}

void wake_by(Wake wake) {
  running().is_scheduled = false;
  run_wake(wake);
  if (wake == Wake::Killed) engine().models.stop_doomed_thread();
}

void offer_to_withdraw(const Thread& thread, std::uint32_t first_watched) {
  const Engine& state = engine();
  if (!state.is_search || state.unreplayed != 0 || first_watched == thread.executed ||
      !state.optimisations.waiters_last)
    return;
  const RunnableThreads threads;
  if (threads.next_to_run(0) == thread.id && threads.next_to_run(thread.id + 1) == none) return;
  const EventId first = state.graph->events_of(thread.id)[first_watched];
  if (state.strategy->withdraws_turn(first)) revise(first);
}

// Inline, since each return after a switch is mispredicted.
[[gnu::always_inline]] inline void let_others_run() {
  Engine& state = engine();
  Thread& self = running();
  // A run that starts at the checkpoint has another graph, so it must choose a thread again.
  do {
    Thread& next = choose_next();
    if (&next != &self) {
      self.saved_errno = errno;
      switch_to(next, true);
    }
  } while (state.events_run <= state.last_checkpoint && offer_checkpoint(self));
  self.is_scheduled = true;
}

}  // namespace

void reschedule() { let_others_run(); }

void set_wake(Thread& thread, Wake wake) {
  engine().checkpoints.before_change(thread);
  thread.wake = wake;
}

void stop_if_recorded() {
  if (recorded_wake() == Wake::Killed) wake_by(Wake::Killed);
}

Wake suspend(Status status, const Wait& wait) {
  Engine& state = engine();
  Thread& self = running();
  // A long run may have forgotten the start of the failed attempt.
  if (state.is_long && status == Status::Waiting && wait.first_watched <= state.graph->first_index(self.id))
    return Wake::Write;
  const bool has_failed = status == Status::Waiting && !self.loops.is_dry();
  if (has_failed && wait.after != Wait::Call && state.driver == self.id) state.driver = none;
  if (self.reductions.after_wake > wait.first_watched && has_failed) note_wake_in_failed_turn();
  if (has_failed) offer_to_withdraw(self, wait.first_watched);
  self.status = status;
  self.wait = wait;
  if (has_failed && wait.after != Wait::Restoring && !wait.writes)
    self.wait.last_read = judge_failed_turn(wait.first_watched);
  if (self.wait.last_read != none) ++state.watched_waits;
  let_others_run();
  if (self.wait.last_read != none) --state.watched_waits;
  const Wake wake = state.unreplayed != 0 ? recorded_wake() : self.wake;
  if (state.has_slept && status == Status::Waiting && wake == Wake::Write && recorded_next(self) == none) {
    // No write has woken a poller that only keeps up. It has polled in vain until its peers' time.
    const bool keeps_up =
        wait.after == Wait::Restoring && !wait.is_spurious && !is_awake(self) && !has_unseen_write(self);
    sleep_until_ns(resume_ns(self));
    if (const std::uint64_t excess_ns = keeps_up ? excess_lag_ns() : 0)
      sleep_until_ns(self.slept_ns + excess_ns + longest_lag_ns);
  }
  state.holds_failed_turn |= has_failed;
  self.status = Status::Ready;
  self.wake = Wake::Write;
  // The thread may compute for long before its next event, so it must be scheduled again for that event.
  if (status == Status::Stalled || status == Status::Dormant) self.is_scheduled = false;
  if (wake != Wake::Write) wake_by(wake);
  return wake;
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
  finish_pending_access();
  // The thread may be polling a word whose race has just been seen, or be where only a reduction lets it get.
  if (running().plain_accesses <= accesses_per_stall && engine().unreplayed == 0) judge_words_apart(true);
  if (engine().lacks_refinement) end_execution(Outcome::Inconsistent);
  check_silence();
  if (recorded_next(running()) != none && recorded_wake() != Wake::Killed) return;
  constexpr std::uint32_t sleeps_until_dormant = 10'000;
  suspend(running().sleeps >= sleeps_until_dormant ? Status::Dormant : Status::Stalled);
}

void act_for(ProcessId process, FunctionRef<void()> action) {
  Thread& last = running();
  make_current(engine().thread(process), false);
  running().plain_accesses = 0;
  action();
  make_current(last, false);
}

void run_threads(Thread& first) { switch_to(first, false); }

}  // namespace shmcheck::sim
