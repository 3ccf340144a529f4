#include "shmcheck/sim/engine/events.hpp"

#include <cstring>

#include "shmcheck/sim/engine/dead_ends.hpp"
#include "shmcheck/sim/engine/deferred.hpp"
#include "shmcheck/sim/engine/findings.hpp"
#include "shmcheck/sim/engine/recorder.hpp"
#include "shmcheck/sim/engine/scheduler.hpp"
#include "shmcheck/sim/memory/regions.hpp"

namespace shmcheck::sim {
namespace {

using model::Event;
using model::EventId;
using model::EventKind;
using model::Graph;
using model::none;

constexpr Question no_question;

void make_room_for_event() {
  Engine& state = engine();
  const std::uint32_t size = state.graph->size();
  if (size >= state.job.limits.events) end_execution(Outcome::Cut);
  state.event_bound =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(2ULL * size + 1, state.job.limits.events));
  if (state.notes.size() < state.event_bound) state.notes.resize(state.event_bound);
}

EventId repeat_event(EventId id, const Event& event, Cell* cell) {
  const Event& recorded = (*engine().graph)[id];
  if (cell != nullptr && cell->location == none) cell->location = recorded.location;
  const bool same = recorded.kind == event.kind && (cell == nullptr || cell->location == recorded.location) &&
                    (!is_write(event) || event.value == recorded.value);
  if (!same) diverged();
  --engine().unreplayed;
  return id;
}

/// Each is a path of its own through the functions that run an event.
enum class Form : std::uint8_t { Read, Write, Other };

template <Form Of>
[[gnu::always_inline]] inline EventId add_event(const Event& event, Cell* cell, const Question& question) {
  Engine& state = engine();
  Graph& graph = *state.graph;
  if (graph.size() >= state.event_bound) [[unlikely]]
    make_room_for_event();
  if (Of != Form::Other && cell->location == none) cell->location = graph.add_location(cell->initial);
  const EventId id = Of == Form::Read    ? graph.add_read(event, running().id, cell->location)
                     : Of == Form::Write ? graph.add_write(event, running().id, cell->location)
                                         : graph.add(event, running().id);
  const Pick pick = state.strategy->pick({graph, state.consistency, question, id, state.missed_write});
  if (pick == none) end_execution(Outcome::Inconsistent);
  if (Of == Form::Write) {
    graph.insert_write(id, graph.last_position(cell->location) - pick);
  } else if (pick != 0) {
    graph.decide(id, pick);
  }
  return id;
}

/// The running thread has the turn.
template <Form Of>
[[gnu::noinline]] EventId run_event(const Event& event, Cell* cell = nullptr,
                                    const Question& question = no_question) {
  Engine& state = engine();
  Thread& self = running();
  const EventId recorded = recorded_next(self);
  const EventId id =
      recorded == none ? add_event<Of>(event, cell, question) : repeat_event(recorded, event, cell);
  if (Of == Form::Read) {
    const EventId source = (*state.graph)[id].source;
    if (source != none) self.time_ns = std::max(self.time_ns, state.notes[source].time_ns);
  }
  state.notes[id] = {self.time_ns, false, state.spot};
  ++self.executed;
  ++state.events_run;
  state.run_bound = std::max(state.run_bound, id + 1);
  ++state.progress;
  self.last_event = id;
  self.is_inside_call = true;
  if (state.recorder != nullptr) state.recorder->add_event(id);
  return id;
}

/// One access to a target, which may be a read followed by a write.
class Access {
 public:
  [[gnu::always_inline]] Access(const Target& target, Use use, bool kernel)
      : target_(target), use_(use), kernel_(kernel) {
    if (target.cell == nullptr) word_ = identity_of_word(target.address, target.size, use);
  }

  /// What the same call did in the loop's previous turn, if that is being repeated.
  const Event* repeated(EventKind kind) {
    Loops& loops = running().loops;
    return loops.is_repeating() ? loops.repeated(kind, cell().location) : nullptr;
  }

  [[gnu::always_inline]] Value read(const Event& event, const Modification* modification = nullptr,
                                    const ValueTest* is_busy = nullptr) {
    Thread& self = running();
    const StateKey state = kernel_ ? 0 : self.loops.state_key(self.executed);
    if (state == 0 && is_busy == nullptr) {
      get_turn();
      read_ = run_event<Form::Read>(event, cell_, {.modification = modification});
    } else {
      read_in_known_wait(event, modification, {state, is_busy, target_.address, target_.size});
    }
    self.loops.note_read();
    return value_read_ = engine().graph->value_read((*engine().graph)[read_]);
  }

  [[gnu::always_inline]] void write(Value value, Order order) {
    read_ == none ? get_turn() : take_turn_for_update();
    const Event event{
        .value = value, .paired_read = read_, .kind = EventKind::Write, .order = order, .kernel = kernel_};
    const EventId id = run_event<Form::Write>(event, cell_);
    read_ == none ? running().loops.note_effect() : running().loops.note_update(value != value_read_);
    if (engine().watched_waits != 0 && engine().missed_write == none) note_if_missed(id);
    const Graph& graph = *engine().graph;
    if (cell_->latest != none && graph[cell_->latest].position > graph[id].position) return;
    cell_->latest = id;
    if (target_.cell == nullptr) write_word(target_, value);
  }

  void set_read_order(Order order) const {
    Graph& graph = *engine().graph;
    if (graph[read_].order != order && graph.events_of(running().id).back() == read_)
      graph.set_order(read_, order);
  }

  void check_races(Use use) const {
    if (target_.cell == nullptr) check_atomic(word_, target_.size, use);
  }

 private:
  void read_in_known_wait(const Event& event, const Modification* modification, const PendingRead& wait) {
    Thread& self = running();
    self.pending_read = wait;
    get_turn();
    self.pending_read = {};
    std::optional<bool> may_race;
    const auto fails = [&](Value value) {
      if (wait.is_busy != nullptr ? !(*wait.is_busy)(value)
                                  : !engine().failed_turns.contains(wait.state, value))
        return false;
      // A turn that is not run must not have been the one to show a race.
      if (!may_race)
        may_race = self.shares_stack || self.is_monitored() || atomic_read_may_race(word_, target_.size);
      return !*may_race;
    };
    const ValueTest leaves_waiting(fails);
    read_ = run_event<Form::Read>(event, cell_,
                                  {.modification = modification, .leaves_waiting = &leaves_waiting});
  }

  [[gnu::always_inline]] void get_turn() {
    const std::uint64_t switches = engine().switches;
    take_turn();
    // Another thread of the process may have freed or unmapped it meanwhile.
    if (target_.cell == nullptr && switches != engine().switches && running().process->is_threaded) {
      if (near_identity(running(), target_.address, target_.size) == 0)
        word_ = relocate_word(target_.address, target_.size, use_);
    }
    cell_ = &cell();
  }

  // A word that no longer holds its cell's latest value has been overwritten by a plain write, or
  // an atomic one of another size. Unless that is a race, it is ordered with all atomic accesses,
  // so the word starts over as a new location.
  Cell& cell() const {
    if (target_.cell != nullptr) return *target_.cell;
    Cell*& bound = engine().shadow.cell(word_, target_.size);
    const Value actual = read_word(target_);
    if (bound == nullptr || final_value(*bound) != actual) bound = &make<Cell>(actual);
    return *bound;
  }

  const Target& target_;
  Use use_;
  bool kernel_;
  std::uint64_t word_ = 0;
  Cell* cell_ = nullptr;
  EventId read_ = none;
  Value value_read_ = 0;
};

[[gnu::always_inline]] inline Value run_load(const Target& target, const Event& read) {
  Access access(target, Use::Read, read.kernel);
  if (const Event* repeated = access.repeated(EventKind::Read)) return engine().graph->value_read(*repeated);
  const Value value = access.read(read);
  access.check_races(Use::Read);
  return value;
}

[[gnu::always_inline]] inline void run_store(const Target& target, Value value, Order order, bool kernel) {
  running().loops.stop_repeating();
  Access access(target, Use::Write, kernel);
  access.write(value, order);
  access.check_races(Use::Write);
}

[[gnu::always_inline]] inline Value run_update(const Target& target, const Event& read, Order order,
                                               Modification modification,
                                               const ValueTest* is_busy = nullptr) {
  const bool kernel = read.kernel;
  Access access(target, Use::Write, kernel);
  Thread& self = running();
  if (const Event* repeated = access.repeated(EventKind::Read)) {
    const Value old = engine().graph->value_read(*repeated);
    const std::optional<Value> value = modification(old);
    if (!value || (value == old && access.repeated(EventKind::Write) != nullptr)) return old;
    self.loops.stop_repeating();
  }

  // A model's modification may have effects of its own.
  const Value old = access.read(read, kernel && is_busy == nullptr ? nullptr : &modification, is_busy);
  self.open_update = self.executed - 1;
  ++engine().open_updates;
  // A call that fails, as a `trylock` can, orders nothing. A revisit may have changed whether it does.
  if (kernel) access.set_read_order(order);
  const std::optional<Value> value = modification(old);
  if (kernel && !value) access.set_read_order(Order::Relaxed);
  if (value) access.write(*value, order);
  self.open_update = none;
  --engine().open_updates;
  access.check_races(value ? Use::Write : Use::Read);
  return old;
}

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

void record_atomic() {
  if (Recorder* recorder = engine().recorder) recorder->finish_atomic();
}

}  // namespace

Value atomic_load(const Target& target, Order order) {
  const Value value = run_load(target, {.kind = EventKind::Read, .order = order});
  record_atomic();
  return value;
}

void atomic_store(const Target& target, Value value, Order order) {
  run_store(target, value, order, false);
  record_atomic();
}

Value atomic_update(const Target& target, Order order, Modification modification) {
  const Value old =
      run_update(target, {.kind = EventKind::Read, .order = order, .exclusive = true}, order, modification);
  record_atomic();
  return old;
}

Value atomic_compare_exchange(const Target& target, Value expected, Value desired, Order success,
                              Order failure) {
  const Event read{.value = expected,
                   .kind = EventKind::Read,
                   .success_order = success,
                   .failure_order = failure,
                   .compares = true,
                   .exclusive = true};
  const auto if_equal = [&](Value old) { return old == expected ? std::optional(desired) : std::nullopt; };
  const Value old = run_update(target, read, success, if_equal);
  record_atomic();
  return old;
}

Value load(Target target, Order order) {
  return run_load(target, {.kind = EventKind::Read, .order = order, .kernel = true});
}

bool peek(Target target, Value expected) {
  return run_load(target, {.value = expected, .kind = EventKind::Read, .kernel = true, .peeks = true}) ==
         expected;
}

void store(Target target, Value value, Order order) { run_store(target, value, order, true); }

Value update(Target target, Order order, Modification modification) {
  return run_update(target, {.kind = EventKind::Read, .order = order, .exclusive = true, .kernel = true},
                    order, modification);
}

void update_when_free(Target word, Order order, ValueTest is_busy, Modification modification) {
  const Event read{
      .kind = EventKind::Read, .order = order, .success_order = order, .exclusive = true, .kernel = true};
  await([&] { return !is_busy(run_update(word, read, order, modification, &is_busy)); });
}

Value final_value(const Cell& cell) {
  return cell.latest == none ? cell.initial : (*engine().graph)[cell.latest].value;
}

EventId write_just_read() { return (*engine().graph)[running().last_event].source; }

void fence(Order order) { run_simple({.kind = EventKind::Fence, .order = order}); }

std::uint32_t choose(std::uint32_t count) {
  return count < 2 ? 0 : run_simple({.kind = EventKind::Choice}, {.choices = count});
}

Pick run_fault_choice(model::Fault fault, Pick choices) {
  return run_simple({.kind = EventKind::Choice}, {choices, fault});
}

Value load_once(Cell& cell) {
  const Target target(cell);
  Access access(target, Use::Read, true);
  if (access.repeated(EventKind::Read) == nullptr)
    access.read({.source = cell.latest,
                 .kind = EventKind::Read,
                 .order = Order::Acquire,
                 .kernel = true,
                 .awaited = true});
  return final_value(cell);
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
