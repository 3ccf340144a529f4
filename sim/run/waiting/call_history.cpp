// Records each thread's calls with snapshots of its registers and stack, and compares states.
#include "shmcheck/sim/run/core/call_history.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>

#include "shmcheck/sim/arch/call_context.hpp"
#include "shmcheck/sim/run/core/regions.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"

namespace shmcheck::sim {
namespace {

using model::Registers;

// A history that exceeds these limits is forgotten, and its loops are recognised anew.
constexpr std::size_t most_kept_calls = 1 << 14;
constexpr std::size_t most_snapshot_bytes = 256 * layout::mib;
// Leaves out first turns: whether those have snapshots depends on earlier runs, which must not affect a run.
constexpr std::size_t most_loop_bytes = 16 * layout::mib;

std::uint64_t used_stack_bytes() { return running().stack_top - running().gate.registers.rsp; }

[[gnu::always_inline]] inline CallPlace place_of_own_call() {
  return place_of_call(running().gate.registers, running().stack_top,
                       {layout::slot_address(0), layout::slot_address(max_threads)});
}

}  // namespace

std::uint64_t call_context() { return place_of_own_call().context; }

void CallHistory::clear() {
  if (!forgotten_contexts_.empty()) forgotten_contexts_.clear();
  now_.place = 0;
  now_.error = 0;
  forget();
}

void CallHistory::forget() {
  forget_from(0);
  now_.snapshot_bytes = now_.loop_bytes = 0;
  now_.is_full = false;
  now_.state_key = 0;
  now_.changes = {};
}

// Calls and snapshots are only appended, so saving their counts is enough.
void CallHistory::save(UndoLog& log) {
  log.on_undo(*this, now_, [](CallHistory& history, const Now& saved) {
    history.forget_from(saved.size);
    history.now_ = saved;
  });
}

void CallHistory::forget_from(std::uint32_t call) {
  for (; now_.size > call; --now_.size)
    buckets_[calls_[now_.size - 1].key % buckets_.size()] = calls_[now_.size - 1].replaced_in_bucket;
}

[[gnu::cold, gnu::noinline]] void CallHistory::note_errno() {
  if (const int before = std::exchange(now_.error, errno); before != errno)
    now_.changes.note_write({}, scramble(errno) - scramble(before), false);
}

[[gnu::always_inline]] inline void CallHistory::note_place() {
  const CallPlace place = place_of_own_call();
  now_.context = place.context;
  now_.place = place.in_code;
}

[[gnu::always_inline]] inline std::uint32_t CallHistory::begin_call(std::uint64_t operands) {
  if (engine().lessons.premises.refinements.keeps_errno) [[unlikely]]
    note_errno();
  PlainChanges& changes = now_.changes;
  if (changes.shared_ != 0) changes.hash_ = scramble(changes.hash_ + golden_gamma);
  changes.shared_ = changes.writes_ = 0;
  changes.has_changed_for_good_ = false;
  note_place();
  now_.key = now_.context ^ operands;
  std::uint32_t call = buckets_[now_.key % buckets_.size()] - 1U;
  while (call != none && calls_[call].key != now_.key) call = calls_[call].previous_in_bucket;
  return call;
}

[[gnu::cold, gnu::noinline]] bool CallHistory::make_room() {
  if (size() < most_kept_calls && (!now_.is_full || size() <= 16)) {
    if (calls_.size() == size()) calls_.resize(std::min<std::size_t>(2 * size() + 1, most_kept_calls));
    return true;
  }
  engine().checkpoints.drop_all();
  for (const PastCall& call : std::span(calls_).first(size())) forgotten_contexts_.insert(call.context);
  forget();
  return false;
}

[[gnu::always_inline]] inline bool CallHistory::keep_call(LoopCounts counts) {
  const bool remembers = (calls_.size() != size() && !now_.is_full) || make_room();
  if (!remembers || counts.turns == 0) counts.anchors = {size(), none};
  // A call takes the place of its previous turn, so long loops keep the chains short.
  std::uint16_t& bucket = buckets_[now_.key % buckets_.size()];
  std::uint32_t head = bucket - 1U;
  if (head != none && calls_[head].key == now_.key) head = calls_[head].previous_in_bucket;
  PastCall& call = calls_[now_.size++];
  call = {now_.context,        now_.key, now_.changes.hash_, running().executed, none, head, bucket,
          now_.changes.count_, counts};
  bucket = static_cast<std::uint16_t>(size());
  now_.state_key = 0;
  const Engine& state = engine();
  if (counts.turns != 0 || state.is_scripted ||
      (state.loop_contexts[now_.place % state.loop_contexts.size()] && !state.is_long))
    keep_snapshot(call);
  return remembers;
}

// Most calls never repeat, so only known loops get a costly snapshot at their first call. A search must not
// keep a first failed turn, so it starts over at a new loop. For sampling, one more turn is no loss.
void CallHistory::learn_of_loop(std::uint32_t call) const {
  Engine& state = engine();
  if (calls_[call].snapshot != none || !state.plan.may_teach) return;
  state.next_loop_contexts[now_.place % state.loop_contexts.size()] = true;
  if (!state.is_search) return;
  state.loop_contexts = state.next_loop_contexts;
  revise(0);
}

bool CallHistory::knows_context() const {
  return std::any_of(calls_.rend() - size(), calls_.rend(),
                     [&](const PastCall& call) { return call.context == now_.context; }) ||
         forgotten_contexts_.contains(now_.context);
}

PastCall CallHistory::snapshot() {
  const Registers& registers = running().gate.registers;
  const std::uint64_t stack_bytes = used_stack_bytes();
  // The program has switched to a stack of its own making.
  if (stack_bytes > layout::stack.bytes) unsupported("running on a stack other than the thread's own");
  const std::uint32_t start = now_.snapshot_bytes;
  const std::size_t end = start + sizeof registers + stack_bytes;
  if (snapshots_.size() < end) snapshots_.resize(end * 2);
  std::memcpy(&snapshots_[start], &registers, sizeof registers);
  std::memcpy(&snapshots_[start + sizeof registers], layout::pointer(registers.rsp), stack_bytes);
  now_.changes.is_wanted_ = true;
  return {now_.context, now_.key, now_.changes.hash_, running().executed, start};
}

void CallHistory::keep_snapshot(PastCall& call) {
  call.snapshot = snapshot().snapshot;
  const std::size_t bytes = sizeof(Registers) + used_stack_bytes();
  now_.snapshot_bytes += static_cast<std::uint32_t>(bytes);
  if (call.counts.turns != 0) now_.loop_bytes += static_cast<std::uint32_t>(bytes);
  now_.is_full = now_.loop_bytes > most_loop_bytes || now_.snapshot_bytes > most_snapshot_bytes;
  now_.contacts = running().gate.contacts;
  constexpr std::size_t most_hashed_bytes = 4 * layout::kib;
  // The hash is for `FailedTurns`, which serves neither a shared stack nor a program with the C++ library.
  const Program& program = running().process->image->program();
  if (!engine().is_search || bytes > most_hashed_bytes || running().shares_stack ||
      program.cxx_library().has_hooks())
    return;
  now_.state_key =
      hash_words(combine(call.key, layout::address(&program)), {&snapshots_[call.snapshot], bytes}) | 1;
}

void CallHistory::note_failed_turn(std::uint32_t call) const {
  const Thread& self = running();
  const bool is_isolated = call == size() - 1 && self.executed == calls_[call].first_event + 1 &&
                           self.gate.contacts == now_.contacts + 1 && !self.shares_stack;
  if (now_.state_key == 0 || !is_isolated) return;
  const Graph& graph = *engine().graph;
  const Event& read = graph[self.last_event];
  if (is_read(read) && !read.kernel && may_skip_accesses_after(self, read))
    engine().failed_turns.add(now_.state_key, graph.value_read(read));
}

bool CallHistory::has_state_of(const PastCall& call) const {
  return call.changes == now_.changes.hash_ && has_frames_of(call);
}

bool CallHistory::had_state_lately(std::uint32_t call) const {
  constexpr std::uint32_t least_calls = 256;
  const std::uint32_t first = std::min(call, size() - std::min(size(), least_calls));
  return std::any_of(calls_.rend() - size(), calls_.rend() - first, [&](const PastCall& past) {
    // In a sample, whether a first turn has a snapshot depends on earlier runs.
    const bool is_comparable = past.counts.turns != 0 || engine().is_search || engine().is_scripted;
    return past.key == now_.key && is_comparable && has_state_of(past);
  });
}

std::optional<AddressRange> CallHistory::only_write_since(const PastCall& call) const {
  const PlainChanges& changes = now_.changes;
  const bool is_one_write = changes.count_ == call.change_count + 1 && changes.count_ != UINT16_MAX &&
                            changes.latest_.begin != changes.latest_.end;
  return is_one_write && has_frames_of(call) ? std::optional(changes.latest_) : std::nullopt;
}

bool CallHistory::has_frames_of(const PastCall& call) const {
  if (call.snapshot == none) return false;
  const Thread& self = running();
  const Registers& now = self.gate.registers;
  Image& image = *self.process->image;
  Registers before;
  std::memcpy(&before, &snapshots_[call.snapshot], sizeof before);
  for (const auto saved : {&Registers::rbx, &Registers::rbp, &Registers::r12, &Registers::r13,
                           &Registers::r14, &Registers::r15}) {
    if (now.*saved != before.*saved &&
        image.liveness().register_matters(now, self.stack_top, call.context, saved)) {
      return false;
    }
  }

  const std::byte* old_stack = &snapshots_[call.snapshot + sizeof before];
  const std::byte* stack = layout::pointer(now.rsp);
  const std::uint64_t stack_bytes = self.stack_top - now.rsp;
  std::span<const Liveness::Answer> known;
  for (std::uint64_t word = 0; word < stack_bytes; word += 8) {
    // What differs is nearly always in the innermost frames. Ever rarer looks keep a large frame's cost
    // linear.
    const bool looks_ahead = word == 0 || (word >= 256 && std::has_single_bit(word));
    if (looks_ahead && std::memcmp(stack + word, old_stack + word, stack_bytes - word) == 0) break;
    if (std::memcmp(stack + word, old_stack + word, 8) == 0) continue;
    for (std::uint64_t byte = word; byte < word + 8; ++byte) {
      if (stack[byte] == old_stack[byte] || (byte < known.size() && known[byte] == Liveness::Answer::Dead) ||
          is_written_as_shared(now.rsp + byte, call.first_event))
        continue;
      if (image.liveness().stack_byte_matters(now, self.stack_top, call.context, now.rsp + byte))
        return false;
      known = image.liveness().known_stack_bytes(now, self.stack_top, call.context);
    }
  }
  return true;
}

}  // namespace shmcheck::sim
