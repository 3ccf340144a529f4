// The events that read and write a word or a cell: the program's atomics, and the accesses of the models.
#include "shmcheck/model/graph/load_buffering.hpp"
#include "shmcheck/sim/api/monitor.hpp"
#include "shmcheck/sim/run/core/address_reuse.hpp"
#include "shmcheck/sim/run/core/events.hpp"
#include "shmcheck/sim/run/core/reductions.hpp"
#include "shmcheck/sim/run/core/regions.hpp"
#include "shmcheck/sim/run/events/run_event.hpp"
#include "shmcheck/sim/run/waiting/missed_writes.hpp"

namespace shmcheck::sim {
namespace {

[[gnu::always_inline]] inline void note_pointers(const Target& word, Value value) {
  if (word.size < sizeof(void*) || !engine().plan.may_teach) return;
  note_value_read(static_cast<std::uint64_t>(value));
  note_value_read(static_cast<std::uint64_t>(value >> 64));
}

/// One access to a target, which may be a read followed by a write.
class Access {
 public:
  /// With a `part`, `target` is its word.
  [[gnu::always_inline]] Access(const Target& target, Use use, bool kernel, const WordPart* part = nullptr)
      : target_(target), part_(part), use_(use), kernel_(kernel) {
    if (target.cell == nullptr) word_ = identity_of_word(touched().address, touched().size, use) - offset();
  }

  /// The value that the read repeats while the thread skips calls; empty if the read needs a real event.
  std::optional<Value> skipped_read(const Event& read) {
    Loops& loops = running().loops;
    return loops.is_skipping() ? loops.skipped_read(cell(), read) : std::nullopt;
  }

  [[gnu::always_inline]] bool skips_write(Value value, bool changes_value) {
    Loops& loops = running().loops;
    if (!loops.is_skipping() || !loops.skips_write(cell(), value, changes_value)) return false;
    if (loops.is_dry() && target_.cell == nullptr) write_word(target_, value);
    return true;
  }

  [[gnu::always_inline]] Value read(const Event& event, const Modification* modification = nullptr,
                                    const ValueTest* is_busy = nullptr) {
    Thread& self = running();
    const StateKey state = kernel_ || part_ != nullptr ? 0 : self.loops.history().state_key(self.executed);
    const auto fails_on_trial = [this](Value value) {
      return !engine().has_interruptions && may_skip_turns() && would_fail_turn(target_, value);
    };
    const ValueTest would_wait(fails_on_trial);
    const bool is_load = !kernel_ && !event.exclusive && part_ == nullptr && target_.cell == nullptr;
    const Question question{.modification = modification,
                            .would_wait = is_load ? &would_wait : nullptr,
                            .is_run_costly = engine().reductions.checks_addresses};
    if ((state == 0 && is_busy == nullptr) || part_ != nullptr) {
      begin_event();
      read_ = run_event<Form::Read>(event, cell_, question);
    } else {
      read_in_known_wait(event, question, {state, is_busy, target_.address, target_.size});
    }
    const Graph& graph = *engine().graph;
    const Value value = part_ == nullptr ? graph.value_read(graph[read_]) : graph.value_seen(graph[read_]);
    const Value own = value >> 8 * offset();
    if (static_cast<std::uint8_t>(own) == unset_byte || looks_partly_unset(own))
      check_word_read(touched(), own, kernel_);
    note_pointers(target_, value);
    return value;
  }

  [[gnu::always_inline]] void write(Value value, Order order, bool is_clock = false, bool is_apart = false) {
    read_ == none ? begin_event() : get_scheduled_for_update();
    const Event event{.value = value,
                      .paired_read = read_,
                      .kind = EventKind::Write,
                      .order = order,
                      .kernel = kernel_,
                      .clock = is_clock,
                      .apart = is_apart,
                      .untouched = part_ == nullptr ? model::ByteSet() : part_->untouched()};
    const EventId id = run_event<Form::Write>(event, cell_);
    if (engine().watched_waits != 0 && engine().missed_write == none) note_if_missed(id);
    const Graph& graph = *engine().graph;
    if (!kernel_ && !releases(order) && (engine().is_search || (recording() && !engine().is_long)) &&
        follows_relaxed_load(graph, graph[id]))
      engine().threads_with_late_loads.insert(running().id);
    if (cell_->latest < written_in_dry_run && graph[cell_->latest].position > graph[id].position) return;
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
    if (part_ != nullptr) return check_part(word_, *part_, use);
    if (target_.cell == nullptr) check_atomic(word_, target_.size, use);
  }

 private:
  const Target& touched() const { return part_ == nullptr ? target_ : part_->bytes; }
  unsigned offset() const { return part_ == nullptr ? 0 : part_->offset(); }

  /// A failed turn is run after all if it could reveal a race.
  bool may_skip_turns() {
    const Thread& self = running();
    if (!may_skip_turns_)
      may_skip_turns_ = engine().optimisations.known_failed_turns && !self.shares_stack &&
                        !self.is_monitored() && !atomic_read_may_race(word_, target_.size);
    return *may_skip_turns_;
  }

  void read_in_known_wait(const Event& event, Question question, const PendingRead& wait) {
    Thread& self = running();
    self.pending_read = wait;
    begin_event();
    self.pending_read = {};
    const auto fails = [&](Value value) {
      return (wait.is_busy != nullptr ? (*wait.is_busy)(value)
                                      : engine().failed_turns.contains(wait.state, value)) &&
             may_skip_turns();
    };
    const ValueTest leaves_waiting(fails);
    question.leaves_waiting = &leaves_waiting;
    read_ = run_event<Form::Read>(event, cell_, question);
  }

  [[gnu::always_inline]] void begin_event() {
    const std::uint64_t switches = engine().switches;
    get_scheduled();
    // Another thread of the process may have freed or unmapped the word meanwhile.
    if (target_.cell == nullptr && switches != engine().switches && running().process->is_threaded) {
      if (near_identity(running(), touched().address, touched().size) == 0)
        word_ = relocate_word(touched().address, touched().size, use_) - offset();
    }
    cell_ = &cell();
  }

  // A word that differs from its cell's latest value was overwritten by a plain write, or an atomic of
  // another size. Barring a race, that write is ordered with all atomics, so the word becomes a new location.
  Cell& cell() const {
    if (target_.cell != nullptr) return *target_.cell;
    Cell*& bound = engine().shadow.cell(word_, target_.size);
    const Value actual = read_word(target_);
    if (bound == nullptr || final_value(*bound) != actual)
      bound = bound != nullptr && reuses_cells() ? &(*bound = {actual}) : &make<Cell>(actual);
    return *bound;
  }

  const Target& target_;
  const WordPart* part_;
  Use use_;
  bool kernel_;
  std::optional<bool> may_skip_turns_;
  std::uint64_t word_ = 0;
  Cell* cell_ = nullptr;
  EventId read_ = none;
};

[[gnu::always_inline]] inline Value load_word(const Target& target, const Event& read, const WordPart* part) {
  Access access(target, Use::Read, read.kernel, part);
  if (const std::optional<Value> value = access.skipped_read(read)) return *value;
  const Value value = access.read(read);
  access.check_races(Use::Read);
  access.check_lag();
  return value;
}

[[gnu::always_inline]] inline void store_word(const Target& target, Value value, Order order, bool kernel,
                                              const WordPart* part) {
  Access access(target, Use::Write, kernel, part);
  if (access.skips_write(value, true)) return;
  access.write(value, order);
  access.check_races(Use::Write);
}

/// What a read-modify-write does, besides its read.
struct Update {
  Order order;
  Modification modification;
  /// The search may try `modification` on other values.
  bool is_pure;
  /// For when it writes nothing.
  std::optional<Order> order_of_failure = std::nullopt;
  const ValueTest* is_busy = nullptr;
};

[[gnu::always_inline]] inline Value update_word(const Target& target, const Event& read, const Update& update,
                                                const WordPart* part) {
  const auto& [order, modification, is_pure, order_of_failure, is_busy] = update;
  Access access(target, Use::Write, read.kernel, part);
  Thread& self = running();
  if (const std::optional<Value> old = access.skipped_read(read)) {
    const std::optional<Value> value = modification(*old);
    if (!value || access.skips_write(*value, *value != *old && !read.clock)) return *old;
  }

  const bool is_gate = self.reductions.is_before_gate && !read.in_place && !read.apart;
  if (is_gate) [[unlikely]]
    enter_gate();
  const Value old = access.read(read, is_pure ? &modification : nullptr, is_busy);
  self.open_update = self.executed - 1;
  ++engine().open_updates;
  // Restore the order for success first: a revisit may have changed whether the update fails.
  if (order_of_failure && !read.compares) access.set_read_order(order, self.last_event);
  const std::optional<Value> value = modification(old);
  if (order_of_failure && !value) access.set_read_order(*order_of_failure, self.last_event);
  if (value) access.write(*value, order, read.clock, read.apart);
  if (is_gate) leave_gate();
  self.open_update = none;
  --engine().open_updates;
  access.check_races(value ? Use::Write : Use::Read);
  access.check_lag();
  return old;
}

// While sites are followed, an access to memory is one to a part of a word, which may be all of it.

/// On x86 every load acquires and every store releases. Saying so keeps what they order from racing.
Order as_run(Order order, Order on_x86) {
  const bool is_kept = engine().job.memory_model != model::MemoryModel::X86 || order == Order::SeqCst;
  return is_kept ? order : on_x86;
}

Event read_of_part(const WordPart& part, Event read) {
  read.untouched = part.untouched();
  read.value = part.put_into(0, read.value);
  if (read.kernel || read.merges) return read;
  read.order = as_run(read.order, read.exclusive ? Order::AcquireRelease : Order::Acquire);
  read.success_order = as_run(read.success_order, Order::AcquireRelease);
  read.failure_order = as_run(read.failure_order, Order::Acquire);
  return read;
}

[[gnu::noinline]] Value update_part(const WordPart& part, const Event& read, Update update) {
  const auto modify_word = [&part, modify_part = update.modification](Value whole) {
    const std::optional<Value> value = modify_part(part.taken_from(whole));
    return value ? std::optional(part.put_into(whole, *value)) : std::nullopt;
  };
  update.modification = modify_word;
  if (!read.kernel) update.order = as_run(update.order, read.merges ? Order::Release : Order::AcquireRelease);
  if (!read.kernel && update.order_of_failure)
    update.order_of_failure = as_run(*update.order_of_failure, Order::Acquire);
  return part.taken_from(update_word(part.word, read_of_part(part, read), update, &part));
}

[[gnu::noinline]] Value load_part(const WordPart& part, const Event& read) {
  return part.taken_from(load_word(part.word, read_of_part(part, read), &part));
}

[[gnu::noinline]] void store_part(const WordPart& part, Value value, Order order, bool kernel) {
  if (part.untouched() == 0)
    return store_word(part.word, value, kernel ? order : as_run(order, Order::Release), kernel, &part);
  update_part(
      part,
      {.kind = EventKind::Read, .success_order = order, .exclusive = true, .kernel = kernel, .merges = true},
      {order, [&](Value) { return std::optional(value); }, false});
}

bool needs_part(const Target& target) { return engine().sites.are_followed && target.cell == nullptr; }
[[gnu::noinline]] WordPart part_of(const Target& target) {
  return {target, current_site(running().is_on_stack(target.address)), false};
}

[[gnu::always_inline]] inline Value run_load(const Target& target, const Event& read) {
  return needs_part(target) ? load_part(part_of(target), read) : load_word(target, read, nullptr);
}

[[gnu::always_inline]] inline void run_store(const Target& target, Value value, Order order, bool kernel) {
  needs_part(target) ? store_part(part_of(target), value, order, kernel)
                     : store_word(target, value, order, kernel, nullptr);
}

[[gnu::always_inline]] inline Value run_update(const Target& target, const Event& read,
                                               const Update& update) {
  return needs_part(target) ? update_part(part_of(target), read, update)
                            : update_word(target, read, update, nullptr);
}

}  // namespace

Value weak_load(Cell& cell, Order order) {
  return load_word(cell, {.kind = EventKind::Read, .order = order}, nullptr);
}
void weak_store(Cell& cell, Value value, Order order) { store_word(cell, value, order, false, nullptr); }

Value relaxed_load(const WordPart& part) {
  const Value value = load_part(part, {.kind = EventKind::Read});
  record_atomic();
  return value;
}

void relaxed_store(const WordPart& part, Value value) {
  store_part(part, value, Order::Relaxed, false);
  record_atomic();
}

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
  const Value old = run_update(target, {.kind = EventKind::Read, .order = order, .exclusive = true},
                               {order, modification, true});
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
  note_pointers(target, expected);
  bool has_succeeded = false;
  const auto if_equal = [&](Value old) {
    has_succeeded =
        old == expected &&
        !(is_weak && run_spurious_choice(
                         false, "the weak compare-exchange fails for no reason, as the language allows"));
    return has_succeeded ? std::optional(desired) : std::nullopt;
  };
  // A spurious failure cannot make the read `seq_cst`: consistency was not checked for that order.
  const bool may_weaken = is_weak && failure != Order::SeqCst;
  const Value old = run_update(
      target, read, {success, if_equal, !is_weak, may_weaken ? std::optional(failure) : std::nullopt});
  record_atomic();
  return {old, has_succeeded};
}

Value update_clock(Cell& clock, Modification modification) {
  return run_update(clock, {.kind = EventKind::Read, .exclusive = true, .kernel = true, .clock = true},
                    {Order::SeqCst, modification, false});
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
                    {order, modification, false, Order::Relaxed});
}

void update_when_free(Target word, Order order, ValueTest is_busy, Modification modification) {
  const Event read{
      .kind = EventKind::Read, .order = order, .success_order = order, .exclusive = true, .kernel = true};
  await([&] {
    return !is_busy(run_update(word, read, {order, modification, true, Order::Relaxed, &is_busy}));
  });
}

Value update_in_place(Cell& cell, Order order, Modification modification) {
  return update_word(
      cell, {.kind = EventKind::Read, .order = order, .exclusive = true, .kernel = true, .in_place = true},
      {order, modification, false}, nullptr);
}

Value update_apart(Cell& cell, Order order, bool kernel, Modification modification) {
  return update_word(
      cell, {.kind = EventKind::Read, .order = order, .exclusive = true, .kernel = kernel, .apart = true},
      {order, modification, false}, nullptr);
}

bool reuses_cells() { return engine().is_long; }

Value final_value(const Cell& cell) {
  return cell.latest >= written_in_dry_run ? cell.initial : (*engine().graph)[cell.latest].value;
}

EventId write_just_read() { return (*engine().graph)[running().last_event].source; }

Value load_once(Cell& cell, Order order) {
  const Target target(cell);
  Access access(target, Use::Read, true);
  if (!access.skipped_read({}))
    access.read(
        {.source = cell.latest, .kind = EventKind::Read, .order = order, .kernel = true, .awaited = true});
  return final_value(cell);
}

}  // namespace shmcheck::sim
