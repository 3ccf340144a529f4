// The events that read and write a word or a cell: the program's atomics, and the accesses of the models.
#include "shmcheck/sim/api/monitor.hpp"
#include "shmcheck/sim/run/core/events.hpp"
#include "shmcheck/sim/run/core/regions.hpp"
#include "shmcheck/sim/run/events/run_event.hpp"
#include "shmcheck/sim/run/waiting/missed_writes.hpp"

namespace shmcheck::sim {
namespace {

/// One access to a target, which may be a read followed by a write.
class Access {
 public:
  [[gnu::always_inline]] Access(const Target& target, Use use, bool kernel)
      : target_(target), use_(use), kernel_(kernel) {
    if (target.cell == nullptr) word_ = identity_of_word(target.address, target.size, use);
  }

  /// The value that the read repeats while the thread skips calls; empty if the read needs a real event.
  std::optional<Value> skipped_read(bool is_clock = false) {
    Loops& loops = running().loops;
    return loops.is_skipping() ? loops.skipped_read(cell(), is_clock) : std::nullopt;
  }

  bool skips_write(Value value, bool changes_value) {
    Loops& loops = running().loops;
    if (!loops.is_skipping() || !loops.skips_write(cell(), value, changes_value)) return false;
    if (loops.is_dry() && target_.cell == nullptr) write_word(target_, value);
    return true;
  }

  [[gnu::always_inline]] Value read(const Event& event, const Modification* modification = nullptr,
                                    const ValueTest* is_busy = nullptr) {
    Thread& self = running();
    const StateKey state = kernel_ ? 0 : self.loops.history().state_key(self.executed);
    if (state == 0 && is_busy == nullptr) {
      begin_event();
      read_ = run_event<Form::Read>(event, cell_, {.modification = modification});
    } else {
      read_in_known_wait(event, modification, {state, is_busy, target_.address, target_.size});
    }
    return engine().graph->value_read((*engine().graph)[read_]);
  }

  [[gnu::always_inline]] void write(Value value, Order order, bool is_clock = false) {
    read_ == none ? begin_event() : get_scheduled_for_update();
    const Event event{.value = value,
                      .paired_read = read_,
                      .kind = EventKind::Write,
                      .order = order,
                      .kernel = kernel_,
                      .clock = is_clock};
    const EventId id = run_event<Form::Write>(event, cell_);
    if (engine().watched_waits != 0 && engine().missed_write == none) note_if_missed(id);
    const Graph& graph = *engine().graph;
    if (cell_->latest != none && graph[cell_->latest].position > graph[id].position) return;
    cell_->latest = id;
    if (target_.cell == nullptr) write_word(target_, value);
  }

  /// Only while `last` is the thread's last event in the graph. Otherwise an earlier run has set the order.
  void set_read_order(Order order, EventId last) const {
    Graph& graph = *engine().graph;
    if (graph[read_].order != order && graph.events_of(running().id).back() == last)
      graph.set_order(read_, order);
  }

  void check_lag() const { running().loops.check_lag(read_); }

  void check_races(Use use) const {
    if (target_.cell == nullptr) check_atomic(word_, target_.size, use);
  }

 private:
  void read_in_known_wait(const Event& event, const Modification* modification, const PendingRead& wait) {
    Thread& self = running();
    self.pending_read = wait;
    begin_event();
    self.pending_read = {};
    std::optional<bool> may_race;
    const auto fails = [&](Value value) {
      if (!engine().optimisations.known_failed_turns) return false;
      if (wait.is_busy != nullptr ? !(*wait.is_busy)(value)
                                  : !engine().failed_turns.contains(wait.state, value))
        return false;
      // Run the turn after all if it could reveal a race.
      if (!may_race)
        may_race = self.shares_stack || self.is_monitored() || atomic_read_may_race(word_, target_.size);
      return !*may_race;
    };
    const ValueTest leaves_waiting(fails);
    read_ = run_event<Form::Read>(event, cell_,
                                  {.modification = modification, .leaves_waiting = &leaves_waiting});
  }

  [[gnu::always_inline]] void begin_event() {
    const std::uint64_t switches = engine().switches;
    get_scheduled();
    // Another thread of the process may have freed or unmapped the word meanwhile.
    if (target_.cell == nullptr && switches != engine().switches && running().process->is_threaded) {
      if (near_identity(running(), target_.address, target_.size) == 0)
        word_ = relocate_word(target_.address, target_.size, use_);
    }
    cell_ = &cell();
  }

  // A word that differs from its cell's latest value was overwritten by a plain write, or an atomic of
  // another size. Barring a race, that write is ordered with all atomics, so the word becomes a new location.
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
};

[[gnu::always_inline]] inline Value run_load(const Target& target, const Event& read) {
  Access access(target, Use::Read, read.kernel);
  if (const std::optional<Value> value = access.skipped_read()) return *value;
  const Value value = access.read(read);
  access.check_races(Use::Read);
  access.check_lag();
  return value;
}

[[gnu::always_inline]] inline void run_store(const Target& target, Value value, Order order, bool kernel) {
  Access access(target, Use::Write, kernel);
  if (access.skips_write(value, true)) return;
  access.write(value, order);
  access.check_races(Use::Write);
}

/// `is_pure`: the search may try `modification` on other values. `order_of_failure`: for when it writes none.
[[gnu::always_inline]] inline Value run_update(const Target& target, const Event& read, Order order,
                                               Modification modification, bool is_pure,
                                               std::optional<Order> order_of_failure = std::nullopt,
                                               const ValueTest* is_busy = nullptr) {
  Access access(target, Use::Write, read.kernel);
  Thread& self = running();
  if (const std::optional<Value> old = access.skipped_read(read.clock)) {
    const std::optional<Value> value = modification(*old);
    if (!value || access.skips_write(*value, *value != *old && !read.clock)) return *old;
  }

  const Value old = access.read(read, is_pure ? &modification : nullptr, is_busy);
  self.open_update = self.executed - 1;
  ++engine().open_updates;
  // Restore the order for success first: a revisit may have changed whether the update fails.
  if (order_of_failure && !read.compares) access.set_read_order(order, self.last_event);
  const std::optional<Value> value = modification(old);
  if (order_of_failure && !value) access.set_read_order(*order_of_failure, self.last_event);
  if (value) access.write(*value, order, read.clock);
  self.open_update = none;
  --engine().open_updates;
  access.check_races(value ? Use::Write : Use::Read);
  access.check_lag();
  return old;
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
  const Value old = run_update(target, {.kind = EventKind::Read, .order = order, .exclusive = true}, order,
                               modification, true);
  record_atomic();
  return old;
}

Exchanged atomic_compare_exchange(const Target& target, Value expected, Value desired, Order success,
                                  Order failure, bool is_weak) {
  const Event read{.value = expected,
                   .kind = EventKind::Read,
                   .success_order = success,
                   .failure_order = failure,
                   .compares = true,
                   .exclusive = true};
  bool has_succeeded = false;
  const auto if_equal = [&](Value old) {
    has_succeeded = old == expected && !(is_weak && run_spurious_choice(false));
    return has_succeeded ? std::optional(desired) : std::nullopt;
  };
  // A spurious failure cannot make the read `seq_cst`: consistency was not checked for that order.
  const bool may_weaken = is_weak && failure != Order::SeqCst;
  const Value old = run_update(target, read, success, if_equal, !is_weak,
                               may_weaken ? std::optional(failure) : std::nullopt);
  record_atomic();
  return {old, has_succeeded};
}

Value update_clock(Cell& clock, Modification modification) {
  return run_update(clock, {.kind = EventKind::Read, .exclusive = true, .kernel = true, .clock = true},
                    Order::SeqCst, modification, false);
}

Value load(Target target, Order order) {
  return run_load(target, {.kind = EventKind::Read, .order = order, .kernel = true});
}

bool peek(Target target, Value expected) {
  return run_load(target, {.value = expected, .kind = EventKind::Read, .kernel = true, .peeks = true}) ==
         expected;
}

void store(Target target, Value value, Order order) { run_store(target, value, order, true); }

// An update that writes nothing, such as a failed `trylock`, orders nothing.
Value update(Target target, Order order, Modification modification) {
  return run_update(target, {.kind = EventKind::Read, .order = order, .exclusive = true, .kernel = true},
                    order, modification, false, Order::Relaxed);
}

void update_when_free(Target word, Order order, ValueTest is_busy, Modification modification) {
  const Event read{
      .kind = EventKind::Read, .order = order, .success_order = order, .exclusive = true, .kernel = true};
  await(
      [&] { return !is_busy(run_update(word, read, order, modification, true, Order::Relaxed, &is_busy)); });
}

Value final_value(const Cell& cell) {
  return cell.latest >= written_in_dry_run ? cell.initial : (*engine().graph)[cell.latest].value;
}

EventId write_just_read() { return (*engine().graph)[running().last_event].source; }

Value load_once(Cell& cell) {
  const Target target(cell);
  Access access(target, Use::Read, true);
  if (!access.skipped_read())
    access.read({.source = cell.latest,
                 .kind = EventKind::Read,
                 .order = Order::Acquire,
                 .kernel = true,
                 .awaited = true});
  return final_value(cell);
}

}  // namespace shmcheck::sim
