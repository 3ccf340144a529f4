// The events that read and write a word or a cell: the program's atomics, and the accesses of the models.
#include "shmcheck/sim/engine/dead_ends.hpp"
#include "shmcheck/sim/engine/events.hpp"
#include "shmcheck/sim/engine/run_event.hpp"
#include "shmcheck/sim/memory/regions.hpp"

namespace shmcheck::sim {
namespace {

using model::Event;
using model::EventId;
using model::EventKind;
using model::Graph;
using model::none;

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

}  // namespace shmcheck::sim
