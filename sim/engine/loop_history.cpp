// What `Loops` remembers of a thread's calls, and how it compares them.
#include <algorithm>
#include <cstring>

#include "shmcheck/sim/engine/hash.hpp"
#include "shmcheck/sim/engine/scheduler.hpp"
#include "shmcheck/sim/memory/regions.hpp"

namespace shmcheck::sim {
namespace {

using model::Event;
using model::EventId;
using model::EventKind;
using model::Graph;
using model::Registers;

constexpr std::size_t most_calls = 1 << 14;
constexpr std::size_t most_snapshot_bytes = 16 * layout::mib;

std::uint64_t used_stack_bytes() { return running().stack_top - running().gate.registers.rsp; }

/// The events of one call. Plans and persistence are the engine's, not the call's.
class CallEvents {
 public:
  CallEvents(const Graph& graph, std::span<const EventId> events) : graph_(graph), rest_(events) {}

  const Event* next() {
    while (!rest_.empty()) {
      const Event& event = graph_[rest_.front()];
      rest_ = rest_.subspan(1);
      const bool persists =
          event.kind == EventKind::Expiry && event.value == static_cast<Value>(Expiry::Persist);
      if (event.kind != EventKind::Loop && !persists) return &event;
    }
    return nullptr;
  }

  /// The write of the update that the last event began, if it did.
  const Event* write_ahead() const {
    const Event* ahead = CallEvents(*this).next();
    return ahead != nullptr && ahead->paired_read != model::none ? ahead : nullptr;
  }

 private:
  const Graph& graph_;
  std::span<const EventId> rest_;
};

bool is_own(const Graph& graph, const Event& read) {
  return read.source != model::none && graph[read.source].thread == read.thread;
}

bool repeats(const Graph& graph, CallEvents now, CallEvents before) {
  for (;;) {
    const Event* event = now.next();
    const Event* earlier = before.next();
    if (event == nullptr || earlier == nullptr) return event == earlier;
    if (event->kind != earlier->kind || event->location != earlier->location) return false;
    if (event->kind == EventKind::Choice && (event->value != 0 || earlier->value != 0)) return false;
    if (!is_read(*event) || event->source == earlier->source) continue;
    // Every update makes a new write for the next one to read, so updates are compared by value,
    // and those that change the value are judged with the whole turn.
    const Event* write = now.write_ahead();
    if (write != nullptr && write->value != graph.value_read(*event)) continue;
    if (graph.value_read(*event) != graph.value_read(*earlier)) return false;
    if (write == nullptr && !is_own(graph, *event)) return false;
  }
}

[[gnu::always_inline]] inline std::uint64_t hash_of_frames() {
  const Thread& self = running();
  const Registers& registers = self.gate.registers;
  std::uint64_t hash = (registers.rip * golden_gamma ^ registers.rsp) * golden_gamma;
  std::uint64_t lowest = registers.rsp;
  for (std::uint64_t frame = registers.rbp;
       frame >= lowest && frame < self.stack_top - 16 && frame % 8 == 0;) {
    const auto* words = layout::pointer<const std::uint64_t>(frame);
    // The engine's own addresses differ from run to run.
    if (layout::is_in_a_slot(words[1])) hash = (hash ^ words[1]) * golden_gamma;
    lowest = frame + 16;
    frame = words[0];
  }
  return hash ^ (hash >> 32);
}

}  // namespace

std::uint64_t call_context() { return hash_of_frames(); }

void Loops::reset() {
  forget();
  calls_without_news_ = 0;
  repetition_ = {};
  has_persisted_ = false;
  seeks_rest_ = false;
  racing_tick_ns_ = 0;
}

// Calls and snapshots are only added to, so their numbers are enough.
void Loops::save(UndoLog& log) {
  log.on_undo(*this, static_cast<const LoopState&>(*this), [](Loops& loops, const LoopState& saved) {
    loops.forget_calls_from(saved.call_count());
    copy_object(static_cast<LoopState*>(&loops), saved);
  });
  if (repetition_.compared.snapshot != none) log.save(snapshots_);
}

void Loops::forget_calls_from(std::uint32_t first) {
  for (; call_count_ > first; --call_count_) {
    const PastCall& call = calls_[call_count_ - 1];
    buckets_[call.key % buckets_.size()] = call.replaced;
  }
}

void Loops::forget() {
  forget_calls_from(0);
  state_key_ = 0;
  snapshots_used_ = 0;
  last_call_is_classified_ = true;
  last_news_ = 0;
  quiet_from_ = 0;
  cut_at_ = none;
}

std::uint32_t Loops::latest(std::uint64_t key) const {
  std::uint32_t call = buckets_[key % buckets_.size()] - 1U;
  while (call != none && calls_[call].key != key) call = calls_[call].previous_in_bucket;
  return call;
}

std::uint32_t Loops::events_end(std::uint32_t call) const {
  return call + 1 < call_count_ ? calls_[call + 1].first_event : running().executed;
}

/// False if that took forgetting the earlier calls.
bool Loops::make_room_for_call() {
  if (call_count_ < most_calls && (snapshots_used_ <= most_snapshot_bytes || call_count_ <= 16)) {
    if (calls_.size() == call_count_) calls_.resize(std::min<std::size_t>(2 * call_count_ + 1, most_calls));
    return true;
  }
  engine().checkpoints.drop_all();
  forget();
  return false;
}

[[gnu::always_inline]] inline void Loops::remember(std::uint64_t key, std::uint32_t previous, Effect effect) {
  const bool saves_state = effect == Effect::Certain ? seeks_rest_ && previous != none
                                                     : previous != none || is_first_turn_watched();
  if (calls_.size() == call_count_ || snapshots_used_ > most_snapshot_bytes) [[unlikely]] {
    if (!make_room_for_call()) previous = none;
  }

  // A call takes the place of its previous turn, so long loops keep the chains short.
  std::uint16_t& bucket = buckets_[key % buckets_.size()];
  std::uint32_t head = bucket - 1U;
  if (previous == head && previous != none) head = calls_[previous].previous_in_bucket;
  const Thread& self = running();
  PastCall& call = calls_[call_count_++];
  call = {key,           self.executed, previous, head,  none, changes_, private_writes_, clock_readings_,
          observations_, reads_,        inputs_,  bucket};
  bucket = static_cast<std::uint16_t>(call_count_);
  last_call_is_classified_ = false;
  if (saves_state) watch_state(call);
}

void Loops::watch_state(PastCall& call) {
  call.snapshot = save_state();
  snapshots_used_ += sizeof(Registers) + used_stack_bytes();
  if (engine().revisits_reads) state_key_ = hash_state(call.key, call.snapshot);
  contacts_ = running().gate.contacts;
}

void Loops::arrive(std::uint64_t operands, Effect effect) {
  context_ = hash_of_frames();
  writes_before_call_ = private_writes_;
  has_changed_for_good_ = false;
  const std::uint64_t key = context_ ^ operands;
  const std::uint32_t previous = latest(key);
  if (!is_repeating()) classify_last_call();
  if ((previous != none || is_repeating()) && is_repeated(previous, effect)) return;
  state_key_ = 0;
  remember(key, previous, effect);
}

std::uint32_t Loops::save_state() {
  const Registers& registers = running().gate.registers;
  const std::uint64_t stack_bytes = used_stack_bytes();
  // The program has switched to a stack of its own making.
  if (stack_bytes > layout::stack.bytes) unsupported("running on a stack other than the thread's own");
  const std::size_t end = snapshots_used_ + sizeof registers + stack_bytes;
  if (snapshots_.size() < end) snapshots_.resize(end * 2);
  std::memcpy(&snapshots_[snapshots_used_], &registers, sizeof registers);
  std::memcpy(&snapshots_[snapshots_used_ + sizeof registers], layout::pointer(registers.rsp), stack_bytes);
  return static_cast<std::uint32_t>(snapshots_used_);
}

StateKey Loops::hash_state(std::uint64_t key, std::uint32_t snapshot) const {
  constexpr std::size_t most_hashed_bytes = 4 * layout::kib;
  if (snapshots_used_ - snapshot > most_hashed_bytes) return 0;
  std::uint64_t hash = combine(key, layout::address(&running().process->image->program()));
  const std::byte* end = snapshots_.data() + snapshots_used_;
#pragma GCC unroll 2
  for (const std::byte* bytes = &snapshots_[snapshot]; bytes < end; bytes += sizeof hash) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    hash = fold_product(hash ^ word);
  }
  return hash | 1;
}

void Loops::note_failed_turn(const PastCall& call) const {
  const Thread& self = running();
  const bool is_isolated = &call == &calls_[call_count_ - 1] && self.executed == call.first_event + 1 &&
                           self.gate.contacts == contacts_ + 1 && !self.shares_stack;
  if (state_key_ == 0 || !is_isolated) return;
  const Graph& graph = *engine().graph;
  const Event& read = graph[self.last_event];
  if (is_read(read) && !read.kernel && may_skip_accesses_after(self, read))
    engine().failed_turns.add(state_key_, graph.value_read(read));
}

// Most calls never come round, and copying the stack is most of their cost. A search must not keep a first
// failed turn, so it runs the graph again when it meets a new loop. For sampling one more turn is no loss.
bool Loops::is_first_turn_watched() const {
  const Engine& state = engine();
  return state.watches_all_calls || state.loop_contexts[context_ % state.loop_contexts.size()];
}

void Loops::watch_first_turn() const {
  Engine& state = engine();
  if (is_first_turn_watched() || !state.strategy->may_teach()) return;
  state.loop_contexts[context_ % state.loop_contexts.size()] = true;
  if (state.revisits_reads) start_over();
}

bool Loops::repeats_its_previous_turn(std::uint32_t call) const {
  const Graph& graph = *engine().graph;
  const std::span<const EventId> events = graph.events_of(running().id);
  const auto events_of = [&](std::uint32_t each) {
    return CallEvents(graph, events.first(events_end(each)).subspan(calls_[each].first_event));
  };
  return repeats(graph, events_of(call), events_of(calls_[call].previous));
}

[[gnu::always_inline]] inline void Loops::classify_last_call() {
  if (std::exchange(last_call_is_classified_, true)) return;
  const auto last = call_count_ - 1;
  const std::uint32_t previous = calls_[last].previous;
  if (previous != none && repeats_its_previous_turn(last)) {
    ++calls_without_news_;
    return;
  }
  last_news_ = last;
  cut_at_ = none;
  // A first turn after forgetting is no real news.
  if (previous == none && calls_without_news_ > call_count_) return;
  calls_without_news_ = 0;
  has_persisted_ = false;
  racing_tick_ns_ = 0;
}

bool Loops::state_is_as_at(const PastCall& call, Clocks clocks) const {
  if (call.snapshot == none || call.changes != changes_) return false;
  if (clocks == Clocks::Counted && call.clock_readings != clock_readings_) return false;
  const Thread& self = running();
  const Registers& now = self.gate.registers;
  Image& image = *self.process->image;
  Registers before;
  std::memcpy(&before, &snapshots_[call.snapshot], sizeof before);
  for (const auto saved : {&Registers::rbx, &Registers::rbp, &Registers::r12, &Registers::r13,
                           &Registers::r14, &Registers::r15}) {
    if (now.*saved != before.*saved &&
        image.liveness().register_matters(now, self.stack_top, context_, saved)) {
      return false;
    }
  }

  const std::byte* old_stack = &snapshots_[call.snapshot + sizeof before];
  const std::byte* stack = layout::pointer(now.rsp);
  const std::uint64_t stack_bytes = self.stack_top - now.rsp;
  for (std::uint64_t word = 0; word < stack_bytes; word += 8) {
    // What differs is nearly always in the innermost frames.
    if (word % 256 == 0 && std::memcmp(stack + word, old_stack + word, stack_bytes - word) == 0) break;
    if (std::memcmp(stack + word, old_stack + word, 8) == 0) continue;
    for (std::uint64_t byte = word; byte < word + 8; ++byte) {
      if (stack[byte] == old_stack[byte] || is_written_as_shared(now.rsp + byte, call.first_event)) continue;
      if (image.liveness().stack_byte_matters(now, self.stack_top, context_, now.rsp + byte)) return false;
    }
  }
  return true;
}

bool Loops::leaves_memory_as_found(std::uint32_t first_event) const {
  const Graph& graph = *engine().graph;
  const auto turn = graph.events_of(running().id).first(running().executed).subspan(first_event);
  for (auto last = turn.begin(); last != turn.end(); ++last) {
    const Event& write = graph[*last];
    const auto writes_there = [&](EventId id) {
      return is_write(graph[id]) && graph[id].location == write.location;
    };
    if (!is_write(write) || std::any_of(last + 1, turn.end(), writes_there)) continue;
    // A turn that begins with a store finds what the turn before left, as the turns are alike.
    const EventId found = graph[*std::ranges::find_if(turn, writes_there)].paired_read;
    if (found != none && graph.value_read(graph[found]) != write.value) return false;
  }
  return true;
}

}  // namespace shmcheck::sim
