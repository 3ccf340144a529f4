// The sleepers of a futex, a condition variable or a barrier.
//
// One cell holds the list, sorted by thread, so that equal sets of sleepers are equal values. Each sleep
// has a cell of its own, its bell, which is written once: by whoever took the sleeper off the list.
#pragma once

#include <cstdint>
#include <memory_resource>
#include <vector>

#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/api/reductions.hpp"
#include "shmcheck/sim/api/threads.hpp"

namespace shmcheck::sim {

struct Waiter {
  /// A futex waiter's tag is its bit set. Other waiters start with this one.
  static constexpr std::uint32_t any = ~std::uint32_t{0};
  /// A condition variable's waiter that was there when a signal picked another.
  static constexpr std::uint32_t passed_over = any - 1;
  // The tags of a waiter that was killed and stays on the list.
  static constexpr std::uint32_t dead = 0;
  static constexpr std::uint32_t dead_and_passed_over = 1;
  static constexpr std::uint32_t dead_and_woken = 2;

  /// Not for a futex waiter.
  bool is_alive() const { return tag == any || tag == passed_over; }

  ThreadId thread;
  std::uint32_t tag;
};

using Waiters = std::pmr::vector<Waiter>;

/// What becomes of a waiter's entry when its process is killed.
enum class OnDeath : std::uint8_t { Leaves, Stays };

class WaitQueue {
 public:
  /// A shared queue belongs to the byte at `address`, a private one to the address in this process.
  /// Each `incarnation` of an object has its own queue.
  WaitQueue(const void* address, bool shared, std::uint32_t incarnation = 0);

  static FutexQueue name_of(const void* address, bool shared);

  /// Puts the caller on the list.
  void join(OnDeath on_death, std::uint32_t tag = Waiter::any);
  /// As `join`, and shows `meet` each waiter that is on the list at that instant.
  void join(OnDeath on_death, std::uint32_t tag, FunctionRef<void(const Waiter&)> meet);
  /// For barriers: joins and returns true, unless the caller is the last to arrive and wakes the others.
  /// Every arrival happens before that wake.
  bool join_unless_last(const BarrierArrival& arrival);

  /// Sleeps, after `join`. A wake happens before the return; on any other end the caller leaves the list.
  static WaitEnd sleep(const Patience& patience);
  /// Undoes `join`. False if the caller has been woken in the meantime.
  static bool leave();

  /// Wakes any `count` of the waiters whose tag has a bit of `mask`, or all of them; returns how many.
  std::uint32_t wake(std::uint32_t count, std::uint32_t mask = Waiter::any);
  /// Wakes any `wakes` of the waiters and moves any `moves` others to `target`, in one step; returns how
  /// many. The execution is discarded unless the list is still as `expected`.
  std::uint32_t wake_and_move(std::uint32_t wakes, std::uint32_t moves, WaitQueue& target,
                              std::optional<Value> expected);

  /// Edits the list in one atomic step, which writes only if `edit` returns true. Wakes those that `edit`
  /// moves to its second argument, and returns their number.
  std::uint32_t change(FunctionRef<bool(Waiters& waiting, Waiters& woken)> edit);

  /// A value that stands for the list.
  Value waiters();
  bool is_empty() { return waiters() == 0; }

  /// Whether a thread that is not ending is on any list at this address. It is no event.
  static bool has_sleeper_at(const void* address);

  /// For an ending thread: removes its entry from any list, or marks it dead, as its `OnDeath` says.
  static void abandon();

 private:
  explicit WaitQueue(Cell& list) : list_(&list) {}

  bool remove_caller();
  std::uint32_t change_by(FunctionRef<void(Modification)> run, FunctionRef<bool(Waiters&, Waiters&)> edit);

  Cell* list_;
};

/// A number for an object that is being initialised. It is never 0, and the same in every re-execution.
std::uint32_t new_incarnation();

/// Whether a wait would time out before it began.
bool has_run_out(const Patience& patience);

}  // namespace shmcheck::sim
