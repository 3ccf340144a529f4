// The events that the program does not make by an access: fences, choices, starts, expiries and plans.
#include "shmcheck/sim/run/core/events.hpp"

#include "shmcheck/sim/run/core/reductions.hpp"
#include "shmcheck/sim/run/events/run_event.hpp"

namespace shmcheck::sim {
namespace {

/// Runs an event that is neither a read nor a write, and returns its value.
Pick run_simple(const Event& event, Question question = {}) {
  Loops& loops = running().loops;
  // An RMW whose read is in the graph must finish with real events, even if a joint dry run has begun since.
  const auto is_real = [&] { return !loops.is_skipping() || running().open_update != none; };
  if (is_real()) get_scheduled();
  // Enforce the limit on faults. A restart belongs to the crash before it, and does not count.
  if (question.fault && question.fault != model::Fault::Restart &&
      engine().faults_fired >= engine().job.max_faults)
    question.choices = 1;
  if (is_real())
    return static_cast<Pick>((*engine().graph)[run_event<Form::Other>(event, nullptr, question)].value);
  if (question.choices > 1) loops.skip_choice();
  return 0;
}

}  // namespace

void fence(Order order) {
  if (running().loops.is_skipping()) running().loops.skip_fence(order);
  run_simple({.kind = EventKind::Fence, .order = order});
}

std::uint32_t choose(std::uint32_t count) {
  return count < 2 ? 0 : run_simple({.kind = EventKind::Choice}, {.choices = count});
}

bool run_spurious_choice(bool wakes, std::string_view what) {
  if (run_simple({.kind = EventKind::Choice, .kernel = wakes, .spurious = true},
                 {.choices = engine().has_stale_wait ? 1U : 2U}) == 0)
    return false;
  engine().was_spurious = true;
  running().is_inside_call = false;
  if (Recorder* recorder = engine().recorder) recorder->add_spurious(what);
  return true;
}

// It counts as spurious, so that no loop is kept waiting by delays alone.
bool run_delay_choice() {
  return run_simple({.kind = EventKind::Choice, .spurious = true},
                    {.choices = engine().has_stale_wait ? 1U : 2U}) != 0;
}

Pick run_fault_choice(model::Fault fault, Pick choices) {
  return run_simple({.kind = EventKind::Choice}, {choices, fault});
}

void run_start() {
  Thread& self = running();
  if (self.was_spawned) {
    load_once(self.start);
  } else {
    fence(Order::Relaxed);
  }
}

// The new thread's number is the event's value, so every run of the graph gives it the same addresses.
ThreadId run_spawn(FunctionRef<Thread&(ThreadId)> create, Order order) {
  note_own_identity();
  finish_pending_access();
  const Engine& state = engine();
  running().loops.stop_skipping();
  get_scheduled();
  const EventId recorded = recorded_next(running());
  ThreadId id = 0;
  if (recorded != none) {
    if (!is_write((*state.graph)[recorded]) || (*state.graph)[recorded].value >= max_threads) diverged();
    id = static_cast<ThreadId>((*state.graph)[recorded].value);
  } else {
    while (id < state.thread_bound && state.thread(id).status != Status::Absent) ++id;
  }
  if (id == max_threads)
    unsupported(text("more than {} threads and processes in one execution", max_threads));
  Cell& start = create(id).start;
  start.latest =
      run_event<Form::Write>({.value = id, .kind = EventKind::Write, .order = order, .kernel = true}, &start);
  return id;
}

void run_wake(Wake wake) {
  Engine& state = engine();
  Thread& self = running();
  if (self.loops.is_dry()) return;
  if (wake != Wake::Retry) {
    run_event<Form::Other>({.value = static_cast<Value>(wake), .kind = EventKind::Expiry, .freezes = true});
    for (ThreadId id = 0; wake == Wake::Deadline && id < state.thread_bound; ++id) {
      const Thread& other = state.thread(id);
      state.has_passed_endless_loop |=
          other.status == Status::Waiting && other.wait.after == Wait::Endless && !other.wait.sleeps;
    }
    if (wake == Wake::Killed || !self.wait.is_periodic) self.loops.leave();
    return;
  }
  const EventId id =
      run_event<Form::Other>({.value = LoopPlan::Retry, .kind = EventKind::Loop, .freezes = true});
  self.retried_at = id + 1;
  state.confirming_from = std::min(state.confirming_from, id);
  state.driver = self.id;
}

void run_ghost_read(Order order, bool kernel, FunctionRef<EventId()> source) {
  get_scheduled();
  Event read{.kind = EventKind::Read, .order = order, .kernel = kernel, .awaited = true, .ghost = true};
  if (recorded_next(running()) != none) return void(run_event<Form::Read>(read));
  read.source = source();
  Cell cell{.location = (*engine().graph)[read.source].location};
  run_event<Form::Read>(read, &cell);
}

bool run_ghost_choice(bool is_open, bool kernel) {
  return run_simple({.kind = EventKind::Choice, .kernel = kernel, .ghost = true},
                    {.choices = is_open ? 2U : 1U}) != 0;
}

void run_link(const Cell& after) {
  get_scheduled();
  run_event<Form::Other>({.source = after.latest, .kind = EventKind::Link, .ghost = true});
}

EventId run_loop_plan(const Question& question) {
  get_scheduled();
  return run_event<Form::Other>({.kind = EventKind::Loop}, nullptr, question);
}

}  // namespace shmcheck::sim
