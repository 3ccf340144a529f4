// What models tell the engine, so that a search can leave out orders that make no difference. Each function
// falls back on the ordinary events. docs/reductions.md has the arguments.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "shmcheck/sim/api/cells.hpp"

namespace shmcheck::sim {

/// The updates of one family commute with each other.
enum class UpdateFamily : std::uint8_t { Add, And, Or, Xor };

/// Stands in for `atomic_update`, unless it returns nothing. To subtract, add the negative.
std::optional<Value> update_in_any_order(const Target& word, Order order, UpdateFamily family, Value operand);

/// For a lock that is free when `word` is 0. If the first returns true, the caller holds the lock though the
/// word does not show it. The second returns false for a lock that was not taken so.
bool lock_in_any_order(const Target& word);
bool unlock_in_any_order(const Target& word);

struct BarrierArrival {
  /// Different for each barrier, and the same in every run.
  std::uint64_t barrier;
  std::uint32_t parties;
  /// What the call returns to the last thread. The others get 0.
  std::uint32_t result_of_last;
};

/// `update` of a barrier's state, by a thread that then does nothing until all parties have arrived.
Value update_on_arrival(Cell& state, Order order, Modification modification, const BarrierArrival& arrival);

/// Names the sleepers of one futex.
struct FutexQueue {
  std::uint64_t identity;
  bool is_shared;

  bool operator==(const FutexQueue&) const = default;
};

/// Unless it returns nothing, it stands in for a futex wait, which then fails with EAGAIN or times out.
std::optional<WaitEnd> await_change(const Target& word, Value expected, FutexQueue queue,
                                    const Patience& patience);
/// Before the events of a futex wake.
void note_futex_wake(FutexQueue queue, bool wakes_all);

/// The execution is ruled out, so it will not show whether its sleeps would have ended.
void keep_sleeps_so_far();

/// All that a new thread's behaviour depends on, besides the memory that it shares.
struct ThreadStart {
  /// A hash of its routine, and of all that it inherits.
  std::uint64_t routine;
  std::uint64_t argument;
  /// If not 0, the argument points to so many bytes, which belong to the thread alone.
  std::uint64_t owned_bytes = 0;
};

/// As `spawn_thread`. Threads that start alike are taken to be interchangeable, until one is told apart.
ThreadId spawn_alike_thread(void (*body)(void*), void* argument, const ThreadStart& start);

/// A wait for a thread's end, which is to be an `await_once` with `order`.
struct Join {
  ThreadId thread;
  Order order;
  /// How many events the joiner had before; `none` if the wait has a deadline.
  std::uint32_t events;
};
Join begin_join(ThreadId thread, const Patience& patience);
/// The thread's end has written `end`.
void finish_join(const Join& join, const Cell& end, std::uint64_t result);

/// A hook or a model has done arithmetic on these, which may be addresses.
void note_computed_from(Value first, Value second = 0);

/// The program does something to this thread, or learns something of it, that it could not of another.
void tell_apart(ThreadId thread);

/// What the call does, or what is judged, depends on the order of threads in a way that neither an event nor
/// a race would show. So no order may be left out of the graph.
void keep_all_orders();

}  // namespace shmcheck::sim
