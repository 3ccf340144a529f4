// The engine's record of a thread and of a process.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "shmcheck/sim/api/mappings.hpp"
#include "shmcheck/sim/api/processes.hpp"
#include "shmcheck/sim/arch/gate.hpp"
#include "shmcheck/sim/base/rare.hpp"
#include "shmcheck/sim/load/image.hpp"
#include "shmcheck/sim/run/core/arena_list.hpp"
#include "shmcheck/sim/run/core/loops.hpp"
#include "shmcheck/sim/run/core/reduction_state.hpp"
#include "shmcheck/sim/run/core/unset_reads.hpp"
#include "shmcheck/sim/space/slot.hpp"

namespace shmcheck::sim {

/// An `mprotect` beside other threads, made when its thread had run so many events.
struct ProtectionChange {
  int protection;
  /// `none` for the protection that all threads know of.
  ThreadId thread = none;
  std::uint32_t events = 0;
  const ProtectionChange* earlier = nullptr;
};

struct Mapping {
  AddressRange range;
  /// Null for private memory.
  SharedObject* object = nullptr;
  std::uint64_t offset = 0;
  int protection = 0;
  /// The requested size if the mapping is a large heap block; otherwise 0.
  std::uint64_t block_bytes = 0;
  /// The latest, if there is any.
  const ProtectionChange* change = nullptr;
};

struct Process;

enum class ProcessKind : std::uint8_t { Started, AfterExec, OfKernel };

/// The part of a process's record that each execution starts afresh, and that a checkpoint copies.
struct ProcessState {
  Fate fate;
  ProcessId id = 0;
  std::uint32_t rank = 0;
  /// `none` for a rank.
  ProcessId parent = none;
  Image* image = nullptr;
  /// The address slot that holds the process's image and locals: its own, or its parent's if it was forked.
  ThreadId home = 0;
  ProcessKind kind = ProcessKind::Started;
  bool is_threaded = false;
  /// The process forked or was forked, so relatives use the same private addresses; see memory/overlay.cpp.
  RareFlag has_relatives;
  Process* resident = nullptr;
  /// The process has mapped addresses that none of its slots gave it; see memory/chosen_addresses.cpp.
  RareFlag has_chosen_addresses;
  bool has_unmapped = false;
  /// The process's accesses are reported to the monitor (api/monitor.hpp).
  RareFlag is_watched;
  /// `Checkpoints::latest()` when the process was last saved.
  std::uint64_t saved_for = 0;
  /// The address slots that the process can reach: its threads', and those inherited by `fork`.
  ArenaList<ThreadId> slots;
  /// Sorted by address.
  ArenaList<Mapping> mappings;
  AddressRange globals;
  /// If the process was forked beside other threads: by which one, and the others' stacks and thread-locals.
  ThreadId forked_by = none;
  ArenaList<AddressRange> inherited_ranges;
};

struct Process : ProcessState {
  /// A copy of the process's private memory, while a relative's occupies the addresses. Aligned as
  /// `Thread::id` is.
  alignas(ProcessState) std::vector<AddressRange> aside_ranges;
  std::vector<std::byte> aside_bytes;
};

enum class Status : std::uint8_t {
  Absent,
  Ready,
  /// Has done nothing visible for a while, and lets the other threads go first.
  Stalled,
  /// Has done nothing but sleep for very long, and runs only when no other thread can.
  Dormant,
  /// Waits until a read of its failed turn has a newer write.
  Waiting,
  /// In a loop, and goes on only when no other thread can, or a watched read has a newer write.
  Yielding,
  /// Waits in `await_once` until `Wait::cell` gets its only write.
  Parked,
  /// See `discard_execution`.
  Discarded,
  Ended,
};

struct Wait {
  /// What failed: an attempt inside a call, or a turn of one of the program's loops.
  enum Failure : std::uint8_t { Call, Stutter, Restoring, Endless };

  /// The thread's events from this index on are the turn that failed.
  std::uint32_t first_watched = 0;
  /// In a loop: where the previous turn began, if that was kept in case a peer sees it; else `first_watched`.
  std::uint32_t kept_from = 0;
  /// The failed turn's last read, if missing a write there makes this a stale wait; otherwise `none`.
  EventId last_read = none;
  const Cell* cell = nullptr;
  /// On the scale of `Thread::slept_ns`.
  std::optional<std::uint64_t> deadline_ns;
  Failure after = Call;
  bool is_spurious = false;
  /// The loop came back to its sleep after a spurious wake-up, so the thread counts as still asleep.
  bool is_asleep = false;
  /// The previous turn timed out here and changed nothing, so this wait expires only after an unseen write.
  bool is_periodic = false;
  /// For an endless loop: whether it is a working loop, and whether its turns sleep.
  bool writes = false;
  bool sleeps = false;
  /// Whether it is on its way to an end that lies beyond the look-ahead; see arch/trends.hpp.
  bool closes_in = false;
  /// Only a reduction keeps the thread from running; see `hold_until`.
  bool is_held = false;
};

/// How much of a shared object a thread knows that it may touch.
struct KnownSize {
  const SharedObject* object;
  std::uint64_t bytes;
  /// How often the object had been truncated when `bytes` was learnt.
  std::uint32_t cuts;
};

/// The atomic read that a thread will make once it is scheduled; see `Threads::would_wait`.
struct PendingRead {
  /// If set, `state` (a key of `FailedTurns`) or `is_busy` tells which values leave the thread waiting.
  StateKey state = 0;
  const ValueTest* is_busy = nullptr;
  std::uintptr_t address = 0;
  std::uint8_t size = 0;
};

/// The part of a shared mapping that a thread last touched, and knows to exist.
struct NearMemory {
  std::uint64_t begin = 0;
  std::uint64_t bytes = 0;
  std::uint64_t identity = 0;
  /// The entry is valid while `ExecutionState::mapping_changes` has this value.
  std::uint32_t mapping_changes = 0;
};

/// A thread had run `events` events when it allocated the blocks from `address` on.
struct AllocationMark {
  std::uint64_t address;
  std::uint32_t events;
};

/// What the engine keeps of a thread that can be interrupted; see events/interruptions.cpp.
struct Interruptible;

struct ThreadState {
  Gate gate;
  Status status = Status::Absent;
  Process* process = nullptr;
  void (*body)(void*) = nullptr;
  void* argument = nullptr;
  /// The spawner writes this cell, and the thread's first event reads it. Unused for a job's initial ranks.
  Cell start;
  bool was_spawned = false;
  bool has_begun = false;
  /// `Checkpoints::latest()` when the thread was last saved.
  std::uint64_t saved_for = 0;

  /// How many of the thread's events have run in this execution.
  std::uint32_t executed = 0;
  EventId last_event = none;
  /// The scheduler has chosen the thread for the next event. (This is not the turn of a loop.)
  bool is_scheduled = false;
  bool is_inside_call = false;
  /// Of the latest call that was about a word. Processes agree on it, wherever they have mapped the page.
  std::uint16_t word_in_page = 0;
  /// The index of the read of a read-modify-write whose write is still to come.
  std::uint32_t open_update = none;
  Wait wait;
  PendingRead pending_read;
  NearMemory near;
  /// `executed` at the latest plain access that could race: on the thread's own stack, and elsewhere.
  std::uint32_t stack_checked_at = 0;
  std::uint32_t checked_at = 0;
  Wake wake = Wake::Write;
  /// 1 + the id of the event of the thread's latest `Wake::Retry`; 0 if it has had none.
  EventId retried_at = 0;
  /// The thread is ending anyway, and can no longer be killed.
  bool is_dying = false;
  std::uint32_t calls_since_doom = 0;
  /// The thread has made a visible step since its last crash point, so a crash would have a new outcome.
  bool has_shown_itself = true;
  /// Calls of `call_program` that have not returned.
  std::uint32_t callbacks = 0;
  bool is_in_library = false;
  /// The write that is being checked stands for freeing or unmapping the memory.
  bool is_freeing = false;
  /// From memory other than its stack.
  bool has_read_heap_pointer = false;
  /// The live blocks whose addresses the thread has read last, from elsewhere and from its stack, and
  /// `executed` then. Another such read shows nothing new.
  std::uint32_t noted_at = 0;
  std::array<AddressRange, 2> noted_blocks;
  /// Only kept in a followed run.
  CallKind call_kind = CallKind::Model;

  /// Both are reset at each call of a model.
  std::uint32_t plain_accesses = 0;
  std::uint32_t sleeps = 0;

  /// The latest virtual time that the thread knows of, and the part of it that sleeps and time-outs took.
  std::uint64_t time_ns = 0;
  std::uint64_t slept_ns = 0;
  /// The time that readings of the clock have taken since the thread slept or read it from a new context.
  std::uint64_t spun_ns = 0;
  /// A bit, by hash, for each call context from which the thread has read the clock.
  std::uint64_t reading_places = 0;
  /// A `timeouts` fault has struck: the thread's sleeps no longer force its peers to keep up.
  bool outruns_peers = false;
  int saved_errno = 0;
  std::uint64_t stack_top = 0;
  std::uint64_t model_locals = 0;
  std::uint64_t program_locals = 0;
  ArenaList<KnownSize> known_sizes;
  ArenaList<ThreadId> spawned;
  /// How many of those, from the first on, the thread knows to have ended, with all that they spawned.
  std::uint32_t known_ends = 0;
  ArenaList<AllocationMark> allocations;
  /// Blocks of another thread whose allocation is known to happen before this thread's steps.
  AddressRange ordered_heap;
  /// In the arena, and null until it is needed.
  Interruptible* interruptible = nullptr;
  ThreadReductions reductions;
  /// Where the thread was last made to wait, because it was silent for the limit.
  std::uint64_t silent_at = 0;
  /// See `divert_return`.
  struct Diversion {
    std::uint64_t from = 0;
    void (*go_on)(arch::ShadowedCpu&) = nullptr;
  } diversion;
};

/// There is one for each thread number, and it also holds the address slot and the process of that number.
struct Thread : ThreadState {
  explicit Thread(ThreadId number) : id(number), slot(number) {}

  bool is_on_stack(std::uint64_t address) const {
    return stack_top - address - 1 < layout::stack.bytes - page_bytes * 2;
  }

  bool is_on_stack(std::uint64_t address, std::uint64_t size) const {
    return is_on_stack(address) && size <= stack_top - address;
  }

  bool is_on_private_stack(std::uint64_t address, std::uint64_t size) const {
    return is_on_stack(address, size) && size + shared_depth <= stack_top - address;
  }

  /// Whether the thread's accesses are currently reported to the monitor.
  bool is_monitored() const { return process->is_watched && !is_in_library; }

  /// Aligned so that it is not put in the padding of `ThreadState`, which checkpoints copy whole.
  alignas(ThreadState) const ThreadId id;
  Slot slot;
  /// The program that was last loaded into the slot.
  std::unique_ptr<Image> loaded;
  Process own_process;
  Loops loops;
  /// Another thread has touched this thread's stack, in any execution.
  bool shares_stack = false;
  /// How far below `stack_top` this worker has seen that. What lies deeper is not checked for races.
  std::uint64_t shared_depth = 0;
  /// See waiting/closing_loops.cpp: the latest `ClosingLoops::round` in which a call's return was diverted.
  std::uint64_t followed_in_round = 0;
};

inline bool is_held(const Thread& thread) { return thread.status == Status::Parked && thread.wait.is_held; }

inline bool is_live(const Thread& thread) {
  return thread.status != Status::Absent && thread.status != Status::Ended;
}

inline bool waits_as_silent(const Thread& thread) {
  return is_live(thread) && thread.silent_at != 0 && thread.silent_at == thread.gate.registers.rip;
}

}  // namespace shmcheck::sim
