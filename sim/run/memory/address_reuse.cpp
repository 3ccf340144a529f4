// Lets `malloc` hand out a freed address again.
//
// A program can tell only by comparing an address that it has kept with a newer one. So the blocks of one
// size that a thread frees become a choice once a run has shown that a thread reads the address of such a
// block from memory, and that does not happen before the `free`; or that another thread still holds the
// address in a local variable when it gets that of a second block of the size.
//
// That leaves addresses which a thread keeps to itself, or never reads back, as a hash table's key. For those
// a check ends with samples in which all blocks can come back.
#include "shmcheck/sim/run/core/address_reuse.hpp"

#include <algorithm>

#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/api/interruptions.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/run/core/events.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"
#include "shmcheck/sim/space/granules.hpp"

namespace shmcheck::sim {
namespace {

using model::FreedBlocks;

struct FreedBlock {
  std::uint64_t address;
  /// Not 0 once the block has been handed out again.
  Cell* is_taken;
};

/// What one thread has done with blocks of one size.
struct SizeClass {
  std::uint32_t size;
  /// `Thread::executed` at its latest allocation; `none` before the first.
  std::uint32_t allocated_at = none;
  std::uint64_t allocations = 0;
  bool has_freed = false;
  bool is_reusable = false;
  /// Only kept if they can be reused.
  ArenaList<FreedBlock> freed;
};

/// A `free` that is unordered with another thread's read of the address.
struct WatchedFree {
  FreedBlocks blocks;
  EventId after;
  std::uint64_t own_allocations;
};

struct Reuse {
  /// By thread.
  ArenaList<ArenaList<SizeClass>> classes;
  /// The length of each `SizeClass::freed`, for other threads to read.
  std::pmr::map<FreedBlocks, Cell> counts{arena()};
  ArenaList<WatchedFree> watched_frees;
  /// Each kind of block that has been freed.
  ArenaList<FreedBlocks> freed_kinds;
};

ExecutionLocal<Reuse> reuse;

/// Whether blocks are followed at all in this run.
bool follows_blocks() { return engine().plan.may_teach || (refinements().reuses() && !engine().is_long); }

FreedBlocks blocks_like(std::uint64_t block, ThreadId thread) {
  return {running().process->id, static_cast<std::uint32_t>(size_class(header_before(block).size)), thread};
}

SizeClass& class_of(const FreedBlocks& blocks) {
  ArenaList<ArenaList<SizeClass>>& all = reuse.get().classes;
  // Room for all threads at once, as most lists are made after the last checkpoint.
  if (all.end() - all.begin() <= blocks.thread)
    all.grow_to(std::max(blocks.thread + 1, engine().thread_bound));
  ArenaList<SizeClass>& classes = all.begin()[blocks.thread];
  SizeClass* found = std::ranges::lower_bound(classes, blocks.size, {}, &SizeClass::size);
  return found != classes.end() && found->size == blocks.size ? *found : classes.insert(found, {blocks.size});
}

void need_reuse(const FreedBlocks& blocks) { engine().lessons.noticed_frees.insert(blocks); }

bool is_small_block(std::uint64_t address) {
  return layout::heap.holds(layout::offset_of(address)) && address != 0;
}

/// The block of the running process, live or freed, that `address` points into; or 0.
std::uint64_t block_at(std::uint64_t address) {
  const Engine& state = engine();
  const Process& process = *running().process;
  const ThreadId slot = layout::slot_of(address);
  if (slot >= state.thread_bound || (state.thread(slot).process != &process && slot != process.home) ||
      !state.thread(slot).slot.used_heap().contains(address))
    return 0;
  const Granule* granule = &granule_at(address);
  const Granule* header = granule;
  // A pointer far into a live block is not followed back, as that would cost too much.
  constexpr std::ptrdiff_t most_live_granules = 8;
  while (*header == Freed ||
         (*header != Outside && *header <= Whole && granule - header < most_live_granules))
    --header;
  if (header == granule || (*header != LiveHeader && *header != FreedHeader)) return 0;
  return (address / granule_bytes - (granule - header - 1)) * granule_bytes;
}

bool is_freed(std::uint64_t block) { return granule_at(block - granule_bytes) == FreedHeader; }

/// Reads of a block's address enter the shadow memory as reads of its header, which nothing else touches.
std::uint32_t& history_of_address(std::uint64_t block) {
  return engine().shadow.history(private_identity(*running().process, block - granule_bytes));
}

/// The running thread has just got the address of `block`, and could compare it with those that it holds.
void look_for_freed_twins(std::uint64_t block) {
  const Thread& self = running();
  const FreedBlocks own = blocks_like(block, self.id);
  const auto is_twin = [&](const FreedBlocks& kind) {
    // A thread that frees and allocates all by itself is left to the sample, as that is so common.
    return kind.process == own.process && kind.size == own.size &&
           (kind.thread != self.id || layout::slot_of(block) != self.id);
  };
  if (std::ranges::none_of(reuse.get().freed_kinds, is_twin)) return;
  const std::uint64_t new_bytes = header_before(block).size;
  const auto consider = [&](std::uint64_t value, const auto& is_live) {
    // Most pointers on the stack are to the new block itself.
    if (!may_be_heap_pointer(value) || without_tag(value) - block < new_bytes) return;
    const std::uint64_t held = block_at(without_tag(value));
    if (held == 0 || !is_freed(held)) return;
    const FreedBlocks kind = blocks_like(held, header_before(held).freer);
    if (is_twin(kind) && is_live()) need_reuse(kind);
  };
  using model::Registers;
  const Registers& registers = self.gate.registers;
  Liveness& liveness = self.process->image->liveness();
  for (const auto saved :
       {&Registers::rbx, &Registers::r12, &Registers::r13, &Registers::r14, &Registers::r15})
    consider(registers.*saved,
             [&] { return liveness.register_matters(registers, self.stack_top, call_context(), saved); });
  // A variable whose address is taken always seems live, but has hooks that show when it is read.
  const std::uint64_t top = self.is_on_stack(registers.rsp) ? self.stack_top : 0;
  for (std::uint64_t word = registers.rsp; word < top; word += sizeof word) {
    consider(*layout::pointer<std::uint64_t>(word), [&] {
      return !liveness.may_be_pointed_to(registers, self.stack_top, call_context(), word) &&
             liveness.stack_byte_matters(registers, self.stack_top, call_context(), word);
    });
  }
}

/// Returns 0 for a fresh block. The read of a count lets the search put a concurrent `free` first.
std::uint64_t choose_freed_block(const FreedBlocks& own, std::uint64_t alignment,
                                 std::string_view operation) {
  const auto first = refinements().reused.lower_bound({own.process, own.size, 0});
  const auto end = refinements().reused.lower_bound({own.process, own.size, none});
  const bool has_only_own = first != end && std::next(first) == end && *first == own;
  if (first == end || (has_only_own && !class_of(own).has_freed)) return 0;
  begin_call(operation, Visibility::Observes, {own.size});
  const std::uint32_t pick = choose(1 + static_cast<std::uint32_t>(std::distance(first, end)));
  if (pick == 0) return 0;
  const FreedBlocks& blocks = *std::next(first, pick - 1);
  if (const auto count = static_cast<std::uint32_t>(weak_load(reuse.get().counts[blocks], Order::Acquire))) {
    const std::uint32_t index = count - 1 - choose(count);
    const FreedBlock block = class_of(blocks).freed.begin()[index];
    const auto take = [](Value is_taken) { return is_taken == 0 ? std::optional<Value>(1) : std::nullopt; };
    if (block.address % alignment == 0 && update(*block.is_taken, Order::Relaxed, take) == 0)
      return block.address;
  }
  discard_if_searching();
  return 0;
}

std::uint64_t take_latest_block(SizeClass& own, std::uint64_t alignment) {
  if (own.freed.begin() == own.freed.end() || own.freed.end()[-1].address % alignment != 0) return 0;
  const std::uint64_t block = own.freed.end()[-1].address;
  own.freed.erase({own.freed.end() - 1, 1});
  return block;
}

}  // namespace

void* maybe_reuse(void* fresh, std::string_view operation, std::size_t alignment) {
  const std::uint64_t address = layout::address(fresh);
  if (!follows_blocks() || !is_small_block(address)) return fresh;
  header_before(address).may_reuse_address = true;
  const FreedBlocks blocks = blocks_like(address, running().id);
  SizeClass& own = class_of(blocks);
  own.allocated_at = running().executed;
  if (own.has_freed && !std::exchange(own.is_reusable, true)) engine().lessons.reusable_frees.insert(blocks);
  ++own.allocations;
  if (engine().plan.may_teach && running().process->is_threaded) look_for_freed_twins(address);

  const std::uint64_t old = refinements().reuses_at_once ? take_latest_block(own, alignment)
                                                         : choose_freed_block(blocks, alignment, operation);
  if (old == 0) return fresh;
  if (refinements().reuses_at_once && recording()) engine().recorder->open_call(operation);
  const std::uint64_t size = header_before(address).size;
  describe("({}) = {:#x}, {}", size, old, model::reused_address);
  mark_as_live(old, size);
  header_before(old).may_reuse_address = true;
  copy_bytes(layout::pointer(old), fresh, size, operation);
  mark_as_freed(address, running().id);
  return layout::pointer(old);
}

void offer_for_reuse(void* freed) {
  const std::uint64_t address = layout::address(freed);
  if (!follows_blocks() || !is_small_block(address)) return;
  const Thread& self = running();
  const FreedBlocks blocks = blocks_like(address, self.id);
  SizeClass& own = class_of(blocks);
  if (!std::exchange(own.has_freed, true)) reuse.get().freed_kinds.push_back(blocks);
  if (refinements().reuses_at_once) return void(own.freed.push_back({address}));
  if (!refinements().reused.contains(blocks)) {
    const std::span<const std::uint32_t> clock = engine().graph->clock(self.last_event);
    const auto is_unordered = [&](const model::WordAccess& read) {
      return read.thread != self.id && clock[read.thread] <= read.epoch;
    };
    if (self.process->is_threaded &&
        engine().shadow.accesses.find(history_of_address(address), is_unordered) != nullptr) {
      reuse.get().watched_frees.push_back({blocks, self.last_event, own.allocations});
    }
    return;
  }
  own.freed.push_back({address, &make<Cell>()});
  const auto count = own.freed.end() - own.freed.begin();
  begin_call("free", Visibility::Observes);
  describe("({:#x})", address);
  weak_store(reuse.get().counts[blocks], count, Order::Release);
}

void note_heap_pointer(std::uint64_t address, bool is_from_stack) {
  Thread& self = running();
  self.has_read_heap_pointer = true;
  const std::uint64_t block = block_at(address);
  if (block == 0 || self.loops.is_dry()) return;
  const auto notice = [&] { need_reuse(blocks_like(block, header_before(block).freer)); };
  if (!self.process->is_threaded) return is_freed(block) && !is_from_stack ? notice() : void();

  if (!is_freed(block)) {
    if (std::exchange(self.noted_at, self.executed) != self.executed) self.noted_blocks = {};
    self.noted_blocks[is_from_stack ? 1 : 0] = {block, block + header_before(block).size};
  }
  model::AccessHistories& reads = engine().shadow.accesses;
  std::uint32_t& history = history_of_address(block);
  const bool is_new =
      reads.find(history, [&](const model::WordAccess& read) { return read.thread == self.id; }) == nullptr;
  // What is on the stack counts only if it came from elsewhere, and is not the remains of the thread's own
  // `free`.
  if (is_from_stack && (is_new || (is_freed(block) && header_before(block).freer == self.id))) return;
  if (is_freed(block)) return notice();
  // Tolerated, so that it does not stand in for an earlier thread's read.
  const model::WordAccess read{.epoch = self.executed,
                               .note = self.id,
                               .thread = static_cast<std::uint16_t>(self.id),
                               .bytes = 1,
                               .is_tolerated = true};
  reads.add(history, read, engine().graph->clock(self.last_event),
            [](const model::WordAccess& /*earlier*/) {});
  if (is_new && header_before(block).may_reuse_address) look_for_freed_twins(block);
}

void judge_frees() {
  if (!reuse.is_made()) return;
  Engine& state = engine();
  // A peer's allocation, even an earlier one, may come after the `free` in another execution.
  for (const FreedBlocks& kind : reuse.get().freed_kinds) {
    if (state.lessons.reusable_frees.contains(kind)) continue;
    for (const ArenaList<SizeClass>& classes : reuse.get().classes) {
      const auto thread = static_cast<ThreadId>(&classes - reuse.get().classes.begin());
      const SizeClass* same = std::ranges::find(classes, kind.size, &SizeClass::size);
      if (thread != kind.thread && same != classes.end() && same->allocations != 0 &&
          state.thread(thread).process->id == kind.process)
        state.lessons.reusable_frees.insert(kind);
    }
  }
  for (const WatchedFree& watched : reuse.get().watched_frees) {
    const std::span<const std::uint32_t> clock = state.graph->clock(watched.after);
    bool may_be_reused = class_of(watched.blocks).allocations != watched.own_allocations;
    for (ThreadId id = 0; id < clock.size() && id < state.thread_bound; ++id) {
      if (id == watched.blocks.thread || state.thread(id).executed == 0 ||
          state.thread(id).process->id != watched.blocks.process)
        continue;
      const std::uint32_t allocated_at = class_of({0, watched.blocks.size, id}).allocated_at;
      may_be_reused |= allocated_at != none && allocated_at >= clock[id];
    }
    if (may_be_reused) need_reuse(watched.blocks);
  }
}

}  // namespace shmcheck::sim
