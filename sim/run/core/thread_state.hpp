// The engine's record of a thread and of a process.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "shmcheck/sim/api/mappings.hpp"
#include "shmcheck/sim/api/processes.hpp"
#include "shmcheck/sim/arch/gate.hpp"
#include "shmcheck/sim/load/image.hpp"
#include "shmcheck/sim/run/core/arena_list.hpp"
#include "shmcheck/sim/run/core/loops.hpp"
#include "shmcheck/sim/space/slot.hpp"

namespace shmcheck::sim {

struct Mapping {
  AddressRange range;
  /// Null for private memory.
  SharedObject* object = nullptr;
  std::uint64_t offset = 0;
  int protection = 0;
  /// Not 0 if it is a large block of the heap.
  std::uint64_t block_bytes = 0;
};

struct Process;

/// What is forgotten between executions.
struct ProcessState {
  Fate fate;
  ProcessId id = 0;
  std::uint32_t rank = 0;
  /// `none` for a rank.
  ProcessId parent = none;
  Image* image = nullptr;
  /// The slot that holds its image and its locals: its own, unless it was forked.
  ThreadId home = 0;
  bool is_threaded = false;
  /// It has forked or was forked, so relatives use the same private addresses; see memory/overlay.cpp.
  bool has_relatives = false;
  Process* resident = nullptr;
  /// It has mapped addresses that none of its slots gave it; see memory/chosen_addresses.cpp.
  bool has_chosen_addresses = false;
  /// The monitor has asked to hear of its accesses.
  bool is_watched = false;
  /// The latest checkpoint when it was last saved.
  std::uint64_t saved_for = 0;
  /// Whose memory it can reach: its threads', and what it inherited.
  ArenaList<ThreadId> slots;
  /// Sorted by address.
  ArenaList<Mapping> mappings;
  AddressRange globals;
};

struct Process : ProcessState {
  /// Its private memory, while a relative's is in place.
  std::vector<AddressRange> aside_ranges;
  std::vector<std::byte> aside_bytes;
};

enum class Status : std::uint8_t {
  /// No thread has this number.
  Absent,
  Ready,
  /// It has done nothing visible for a while, and lets the others go first.
  Stalled,
  /// It has done nothing but sleep for very long.
  Dormant,
  /// Until one of the watched reads has a newer write.
  Waiting,
  /// It is in a loop, and goes on only when no other thread can, or a watched read has a newer write.
  Yielding,
  /// Until a cell gets its only write.
  Sleeping,
  /// See `discard_execution`.
  Discarded,
  Ended,
};

struct Wait {
  /// What failed: an attempt inside a call, or a turn of one of the program's loops.
  enum Failure : std::uint8_t { Call, Stutter, Restoring, Endless };

  /// The thread's events from this index on are the turn that failed.
  std::uint32_t first_watched = 0;
  /// The same for the turn before it, if a search has kept that one only in case a peer sees it.
  std::uint32_t kept_from = 0;
  /// Of the failed turn, if a write that it misses makes the execution a dead end.
  EventId last_read = none;
  const Cell* cell = nullptr;
  /// On the scale of `Thread::slept_ns`.
  std::optional<std::uint64_t> deadline_ns;
  Failure after = Call;
  bool is_spurious = false;
  /// It has woken spuriously, and is as if it had not.
  bool is_asleep = false;
  /// The turn before timed out here and changed nothing, so this wait expires only if there is news.
  bool is_periodic = false;
  /// Of an endless loop's turn.
  bool writes = false;
  bool sleeps = false;
};

/// How much of a shared object a thread knows that it may touch.
struct KnownSize {
  const SharedObject* object;
  std::uint64_t bytes;
  /// The object's number of truncations at the time.
  std::uint32_t cuts;
};

/// An atomic read for which a thread has asked for the turn.
struct PendingRead {
  /// One of these says which values leave the thread waiting; neither, if there is no such read.
  StateKey state = 0;
  const ValueTest* is_busy = nullptr;
  std::uintptr_t address = 0;
  std::uint8_t size = 0;
};

/// The part of a shared mapping that a thread last touched, and knows to exist.
struct NearMemory {
  std::uint64_t begin = 0;
  std::uint64_t bytes = 0;
  /// The `byte_identity` of the first byte.
  std::uint64_t identity = 0;
  /// It holds until `ExecutionState::mapping_changes` grows.
  std::uint32_t mapping_changes = 0;
};

struct ThreadState {
  Gate gate;
  Status status = Status::Absent;
  Process* process = nullptr;
  void (*body)(void*) = nullptr;
  void* argument = nullptr;
  /// Written by the spawning thread; unused for a rank.
  Cell start;
  bool was_spawned = false;
  bool has_begun = false;
  /// As for a process.
  std::uint64_t saved_for = 0;

  /// How many of its events have run in this execution.
  std::uint32_t executed = 0;
  EventId last_event = none;
  /// The scheduler has just chosen it for its next event.
  bool has_turn = false;
  bool is_inside_call = false;
  /// The index of the read of a read-modify-write whose write is still to come.
  std::uint32_t open_update = none;
  Wait wait;
  PendingRead pending_read;
  NearMemory near;
  /// `executed` at its latest plain access that was checked for races, on its own stack and elsewhere.
  std::uint32_t stack_checked_at = 0;
  std::uint32_t checked_at = 0;
  Wake wake = Wake::Write;
  /// One more than the event of its latest `Wake::Retry`.
  EventId retried_at = 0;
  /// It can no longer be killed, as it is ending anyway.
  bool is_dying = false;
  std::uint32_t calls_since_doom = 0;
  /// Others may have seen something of it since it could last be killed.
  bool has_shown_itself = true;
  /// Calls of `call_program` that have not returned.
  std::uint32_t callbacks = 0;
  bool is_in_library = false;

  /// Both count since its last call.
  std::uint32_t plain_accesses = 0;
  std::uint32_t sleeps = 0;

  /// The latest time that it knows of, and the part of that which sleeps and time-outs took.
  std::uint64_t time_ns = 0;
  std::uint64_t slept_ns = 0;
  /// What its readings of the clock have taken since it last slept or read it at a new place.
  std::uint64_t spun_ns = 0;
  /// A bit for each of those places, by its hash.
  std::uint64_t reading_places = 0;
  /// By a fault, its sleeps no longer make its peers run.
  bool outruns_peers = false;
  int saved_errno = 0;
  std::uint64_t stack_top = 0;
  std::uint64_t model_locals = 0;
  std::uint64_t program_locals = 0;
  ArenaList<KnownSize> known_sizes;
  /// The threads of its own process that it has spawned.
  ArenaList<ThreadId> spawned;
};

/// There is one for each number, which also holds the memory and the process of that number.
struct Thread : ThreadState {
  explicit Thread(ThreadId number) : id(number), slot(number) {}

  bool is_on_stack(std::uint64_t address) const {
    return stack_top - address - 1 < layout::stack.bytes - page_bytes * 2;
  }

  bool is_on_stack(std::uint64_t address, std::uint64_t size) const {
    return is_on_stack(address) && size <= stack_top - address;
  }

  /// Whether the monitor hears of its accesses now.
  bool is_monitored() const { return process->is_watched && !is_in_library; }

  /// Aligned so that it is not put in the padding of `ThreadState`, which checkpoints copy whole.
  alignas(ThreadState) const ThreadId id;
  Slot slot;
  /// The program that was last loaded into the slot.
  std::unique_ptr<Image> loaded;
  Process own_process;
  Loops loops;
  /// Another thread has touched its stack, in any execution so far. Until then that needs no checks.
  bool shares_stack = false;
};

inline bool is_live(const Thread& thread) {
  return thread.status != Status::Absent && thread.status != Status::Ended;
}

}  // namespace shmcheck::sim
