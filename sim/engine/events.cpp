// The events that the program does not make by an access: fences, choices, starts, expiries and plans.
#include "shmcheck/sim/engine/events.hpp"

#include "shmcheck/sim/engine/deferred.hpp"
#include "shmcheck/sim/engine/run_event.hpp"

namespace shmcheck::sim {
namespace {

using model::Event;
using model::EventId;
using model::EventKind;
using model::none;

/// For events that are no accesses. Returns the event's value.
Pick run_simple(const Event& event, Question question = {}) {
  Loops& loops = running().loops;
  // In the previous turn no fault struck, or the loop would not be repeating.
  if (loops.is_repeating() && loops.repeated(event.kind, none) != nullptr) return 0;
  take_turn();
  // A restart belongs to the crash before it.
  if (question.fault && question.fault != model::Fault::Restart &&
      engine().faults_fired >= engine().job.max_faults)
    question.choices = 1;
  const auto pick =
      static_cast<Pick>((*engine().graph)[run_event<Form::Other>(event, nullptr, question)].value);
  if (event.kind == EventKind::Choice) loops.note_choice(pick != 0);
  return pick;
}

}  // namespace

void fence(Order order) { run_simple({.kind = EventKind::Fence, .order = order}); }

std::uint32_t choose(std::uint32_t count) {
  return count < 2 ? 0 : run_simple({.kind = EventKind::Choice}, {.choices = count});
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

// The number is part of the graph, so a thread keeps its memory for as long as it keeps its spawn.
ThreadId run_spawn(FunctionRef<Thread&(ThreadId)> create) {
  settle();
  const Engine& state = engine();
  running().loops.stop_repeating();
  take_turn();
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
  running().loops.note_effect();
  start.latest = run_event<Form::Write>(
      {.value = id, .kind = EventKind::Write, .order = Order::Release, .kernel = true}, &start);
  return id;
}

void run_notice(EventId write) {
  Cell cell{.location = (*engine().graph)[write].location};
  take_turn();
  run_event<Form::Read>({.source = write, .kind = EventKind::Read, .awaited = true}, &cell);
}

void run_expiry(Expiry expiry) {
  if (expiry != Expiry::Persist) running().loops.note_effect();
  run_event<Form::Other>({.value = static_cast<Value>(expiry), .kind = EventKind::Expiry});
}

EventId run_loop_plan() {
  take_turn();
  return run_event<Form::Other>({.kind = EventKind::Loop});
}

}  // namespace shmcheck::sim
