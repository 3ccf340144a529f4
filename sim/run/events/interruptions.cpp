// Where a thread can be interrupted.
//
// A handler's place among plain accesses that it does not share changes no value. It changes only which of
// them happen before what the handler releases, or after what it acquires; and a race of any place between
// two calls is also one of the first place or of the last. So the thread looks
// - before each call and atomic access, in each wait, and at its first plain access after any of those;
// - before a plain access that conflicts with one of a handler, which the runs find out;
// - before a plain write to a shared mapping, since the process may never go on.
// A fork copies what the other threads have written. So they look at the first kind of place, and before
// plain writes to the words that a child is seen to read.
#include "shmcheck/sim/run/core/interruptions.hpp"

#include <cerrno>

#include "shmcheck/sim/run/core/events.hpp"
#include "shmcheck/sim/run/core/pending_access.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/core/wake_conditions.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"
#include "shmcheck/sim/run/waiting/cuts.hpp"

namespace shmcheck::sim {

struct Interruptible {
  /// The thread's latest call.
  struct Call {
    std::string_view operation;
    std::uint64_t return_address = 0;
    bool has_begun = false;
  };

  struct Handler {
    std::uint64_t stack_end;
    std::uint64_t heap_begin;
    std::uint64_t engine_rsp;
    std::uint32_t callbacks;
    /// Also if a handler around it is.
    bool is_asynchronous;
    int interrupted_errno;
    Call interrupted;
    const Handler* outer;
  };

  Call call;
  /// How the thread is to look at its next access, if it has not looked since its latest call.
  std::optional<Look> owed = Look::InKernel;
  const Handler* handler = nullptr;
  std::uint32_t handlers_entered = 0;
};

namespace {

constexpr std::uint64_t interrupted_word_bytes = 8;
constexpr std::size_t most_interrupted_words = 256;
/// Stands for `errno`, whose address is the host's and so differs from one process to the next.
constexpr std::uint64_t errno_word = interrupted_word_bytes;
/// Shadow words with this bit keep a plain write of each thread, whatever has come after it.
constexpr std::uint64_t writers_bit = std::uint64_t{1} << 61;

Interruptible& own_interruptible() {
  Interruptible*& state = running().interruptible;
  return state != nullptr ? *state : *(state = &make<Interruptible>());
}

/// The reads are no step of the trace, unless they find something.
Handled look_for_interruptions(Look look) {
  Engine& state = engine();
  Thread& self = running();
  if (std::exchange(own_interruptible().owed, std::nullopt) == Look::InKernel) look = Look::InKernel;
  if (self.is_dying || !state.models.is_interruptible()) return Handled::Nothing;
  if (state.recorder != nullptr) state.recorder->open_touch();
  self.is_inside_call = false;
  const Handled handled = state.models.serve_interruptions(look);
  self.is_inside_call = false;
  if (state.recorder != nullptr) state.recorder->close_touch();
  return handled;
}

model::Interruptions& missed_interruptions() {
  engine().lacks_refinement = true;
  return engine().missed_premises().refinements.interruptions;
}

void learn_word(std::uint64_t word, Use use) {
  const std::set<std::uint64_t>& known = interruptions().words;
  if (known.contains(word + 1) || (use == Use::Read && known.contains(word))) return;
  model::Interruptions& missed = missed_interruptions();
  missed.has_all_words |= known.size() + missed.words.size() >= most_interrupted_words;
  if (!missed.has_all_words) missed.words.insert(word + (use == Use::Write ? 1 : 0));
}

bool is_interrupted_word(std::uint64_t address, std::uint64_t size, Use use) {
  if (interruptions().has_all_words) return true;
  const std::set<std::uint64_t>& known = interruptions().words;
  for (auto word = known.lower_bound(address - address % interrupted_word_bytes);
       word != known.end() && *word - *word % 2 < address + size; ++word) {
    if (use == Use::Write || *word % 2 != 0) return true;
  }
  return false;
}

/// Whether the interrupted code could have changed or used the memory.
bool is_shared_with(const Interruptible::Handler& handler, std::uint64_t address) {
  const Thread& self = running();
  if (!is_simulated_address(address)) return false;
  if (self.is_on_stack(address)) return address >= handler.stack_end;
  if (self.slot.used_heap().contains(address)) return address < handler.heap_begin;
  return address - self.process->image->bias() >= self.process->image->program().writable.begin;
}

void note_writer(std::uint64_t address, std::uint64_t size) {
  const Thread& self = running();
  Shadow& shadow = engine().shadow;
  const model::WordAccess write{.note = self.id,
                                .thread = static_cast<std::uint16_t>(self.id),
                                .bytes = 1,
                                .writes = true,
                                .is_tolerated = true};
  shadow.for_each_word(private_identity(*self.process, address) | writers_bit, size,
                       [&](std::uint64_t /*word*/, std::uint32_t& history) {
                         shadow.accesses.add(history, write, engine().graph->clock(self.last_event),
                                             [](const model::WordAccess& /*earlier*/) {});
                       });
}

/// Learns those of the words that were written beside a fork which led to the running process.
void learn_words_of_ancestors(std::uint64_t address, std::uint64_t size) {
  Shadow& shadow = engine().shadow;
  for (const Process* child = running().process; child->parent != none;
       child = &engine().thread(child->parent).own_process) {
    if (child->forked_by == none) continue;
    const std::uint64_t origin =
        private_identity(engine().thread(child->parent).own_process, 0) | writers_bit;
    const auto is_of_sibling = [&](const model::WordAccess& write) {
      return write.thread != child->forked_by;
    };
    shadow.for_each_history(origin + address, size, [&](std::uint64_t word, std::uint32_t history) {
      if (shadow.accesses.find(history, is_of_sibling) != nullptr) learn_word(word - origin, Use::Read);
    });
  }
}

/// The thread has been interrupted just before this access, which is one step here but several on a
/// processor.
void note_undivided(std::uint64_t address, std::uint64_t size, Use use) {
  if (interruptions().has_all_words)
    return assume("No handler or fork comes in the middle of a copy of a struct or a string.");
  int shared_words = 0;
  for (auto word = interruptions().words.lower_bound(address - address % interrupted_word_bytes);
       word != interruptions().words.end() && *word - *word % 2 < address + size; ++word) {
    const bool is_read_only = *word % 2 == 0;
    if (!is_read_only || (use == Use::Write && !interruptions().words.contains(*word + 1))) ++shared_words;
  }
  if (shared_words > 1) note_cut(Cut::Copy);
}

}  // namespace

const model::Refinements& refinements() { return engine().lessons.premises.refinements; }

void require_refinements(const model::Refinements& needed) {
  engine().missed_premises().refinements.add(needed);
  engine().lacks_refinement = true;
  end_execution(Outcome::Inconsistent);
}

bool notices(Cell& cell) {
  const EventId before = running().last_event;
  if (weak_load(cell, Order::Relaxed) == 0) return false;
  if (running().loops.is_skipping()) return true;
  // A stale read stands for a signal that is still on its way, but coherence may forbid one.
  const Graph& graph = *engine().graph;
  return !graph.depends_on(before, graph[write_just_read()]) || !run_delay_choice();
}

Handled take_interruptions() {
  if (!engine().has_interruptions) return Handled::Nothing;
  finish_pending_access();
  return look_for_interruptions(Look::InKernel);
}

CallProgress call_progress() {
  const Interruptible::Call& call = own_interruptible().call;
  return call.return_address == running().gate.registers.rip ? CallProgress{call.operation, call.has_begun}
                                                             : CallProgress();
}

void stay_in_user_mode() {
  if (engine().has_signals) own_interruptible().owed = Look::InUserMode;
}

void begin_step(std::string_view operation) {
  if (Recorder* recorder = engine().recorder) {
    recorder->close_touch();
    recorder->open_call(operation);
  }
}

void enter_handler(bool is_asynchronous) {
  const Thread& self = running();
  Interruptible& own = own_interruptible();
  ++own.handlers_entered;
  own.handler = &make<Interruptible::Handler>(
      self.gate.registers.rsp, self.slot.used_heap().end, self.gate.engine_rsp, self.callbacks,
      is_asynchronous || (own.handler != nullptr && own.handler->is_asynchronous), errno, own.call,
      own.handler);
}

void leave_handler(bool is_asynchronous) {
  Interruptible& own = own_interruptible();
  if (own.handler->is_asynchronous && errno != own.handler->interrupted_errno &&
      !interruptions().has_all_words)
    learn_word(errno_word, Use::Write);
  own.call = own.handler->interrupted;
  own.handler = own.handler->outer;
  own.owed.reset();
  if (is_asynchronous && recording()) engine().recorder->open_touch();
}

// The frames that the engine has for the interrupted call are dropped, as a killed thread's are.
void leave_handlers_below(std::uint64_t stack_pointer) {
  Thread& self = running();
  Interruptible* own = self.interruptible;
  if (own == nullptr) return;
  for (; own->handler != nullptr && own->handler->stack_end <= stack_pointer;
       own->handler = own->handler->outer) {
    self.gate.engine_rsp = own->handler->engine_rsp;
    self.callbacks = own->handler->callbacks;
    if (own->handler->is_asynchronous && !interruptions().has_all_words)
      missed_interruptions().has_all_words = true;
  }
  own->owed = Look::InKernel;
}

std::uint32_t handlers_entered() {
  return running().interruptible == nullptr ? 0 : running().interruptible->handlers_entered;
}

std::uint64_t with_signal_mask_mixed_in(std::uint64_t operands) {
  return operands ^ engine().models.signal_mask() * golden_gamma;
}

[[gnu::noinline]] void look_before_call(std::string_view operation, Look look) {
  Interruptible& own = own_interruptible();
  own.call = {operation, running().gate.registers.rip};
  look_for_interruptions(Look::InUserMode);
  own.call.has_begun = true;
  own.owed = look;
}

Handled serve_waiting_thread() {
  const std::uint32_t handlers = handlers_entered();
  const Handled handled = look_for_interruptions(Look::InKernel);
  Interruptible& own = own_interruptible();
  own.owed = Look::InKernel;
  if (handlers != own.handlers_entered || !engine().has_signals) begin_step(own.call.operation);
  return handled;
}

void learn_interrupted_words(std::uint64_t address, std::uint64_t size, Use use) {
  if (interruptions().has_all_words) return;
  if (interruptions().pauses_threads && use == Use::Read) learn_words_of_ancestors(address, size);
  const Interruptible::Handler* handler = own_interruptible().handler;
  if (handler == nullptr || !handler->is_asynchronous || !is_shared_with(*handler, address)) return;
  const std::uint64_t end = address + std::min(size, 2 * most_interrupted_words * interrupted_word_bytes);
  for (std::uint64_t word = address - address % interrupted_word_bytes; word < end;
       word += interrupted_word_bytes)
    learn_word(word, use);
}

[[gnu::noinline]] void offer_interruption(std::uint64_t address, std::uint64_t size, Use use,
                                          std::string_view operation) {
  Thread& self = running();
  const Interruptible& own = own_interruptible();
  learn_interrupted_words(address, size, use);
  if (interruptions().pauses_threads && use == Use::Write && self.process->is_threaded &&
      is_simulated_address(address) && !self.is_on_private_stack(address, size) && !self.is_freeing)
    note_writer(address, size);
  if (address == layout::address(&errno)) address = errno_word;
  // A system call is one step, whatever memory it touches.
  if (self.gate.registers.rip == own.call.return_address || self.is_freeing) return;
  const bool is_shared =
      (engine().has_signals || use == Use::Write) && is_interrupted_word(address, size, use);
  // A thread that has stalled may be polling a word that no handler has been seen to write yet.
  if (!is_shared && !own.owed &&
      !(engine().has_signals && use == Use::Write && is_in_shared_mapping(address)) &&
      !is_about_to_stall(self))
    return;
  if (!engine().models.is_interruptible()) return;

  const std::optional<AddressRange> unmade = set_unmade_write_aside();
  finish_pending_access();
  // Only the program's own read is known to come once in each call of its hook.
  if (is_shared && use == Use::Read && operation == "read")
    self.loops.arrive(with_signal_mask_mixed_in(scramble(address)));
  const std::uint32_t first = self.executed;
  look_for_interruptions(Look::InUserMode);
  // A look only reads, unless it finds something.
  const auto writes = [](EventId id) { return is_write((*engine().graph)[id]); };
  if (is_shared && size > interrupted_word_bytes && !self.loops.is_skipping() &&
      std::ranges::any_of(events_since(self, first), writes))
    note_undivided(address, size, use);
  if (unmade) defer_compare(*unmade);
}

}  // namespace shmcheck::sim
