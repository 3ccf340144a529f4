// The one vocabulary for shared state: reads, writes, fences and choices, each an event of the graph.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "shmcheck/model/graph/graph.hpp"
#include "shmcheck/sim/base/function_ref.hpp"
#include "shmcheck/sim/space/layout.hpp"

namespace shmcheck::sim {

using model::Event, model::EventId, model::EventKind, model::Graph, model::none, model::Order, model::Value;

/// A graph location that holds kernel state. It lives in the arena and never moves. Making one is no event,
/// so any thread can make it on first use. Models set only `initial`; the other fields are the engine's.
struct Cell {
  Value initial = 0;
  model::LocationId location = model::none;
  /// The coherence-latest write that has run in this execution.
  EventId latest = model::none;
};

/// In a long execution, a cell that no thread will access again may be assigned a new one, to save memory.
bool reuses_cells();

/// A cell, or an aligned word of the program's memory (then checked for races, as an atomic access).
struct Target {
  Target(Cell& kernel_cell) : cell(&kernel_cell) {}
  Target(const volatile void* word, std::uint8_t bytes)
      : address(reinterpret_cast<std::uintptr_t>(word)), size(bytes) {}

  Cell* cell = nullptr;
  std::uintptr_t address = 0;
  std::uint8_t size = 0;
};

/// Maps the value read to the value to write, if any. It may call `choose`, but nothing else here.
using Modification = FunctionRef<std::optional<Value>(Value)>;

using ValueTest = FunctionRef<bool(Value)>;

// These accesses are sequentially consistent with each other. `order` is how they order the program's memory.
Value load(Target target, Order order = Order::Relaxed);
void store(Target target, Value value, Order order = Order::Relaxed);
/// An atomic RMW; returns the value read. If it writes nothing, it orders nothing. `order` must not be
/// `SeqCst`. Every pair of updates of one target doubles the search.
Value update(Target target, Order order, Modification modification);

/// Whether a relaxed load reads `expected`. If so it orders nothing, even through later fences, and the
/// caller must load the same write again. A futex wait uses this to compare and enqueue as if in one step.
bool peek(Target target, Value expected);

/// Identifies, within this execution, the write that the calling thread's latest `load` read.
EventId write_just_read();

void fence(Order order);

/// Any number below `count`; each is explored.
std::uint32_t choose(std::uint32_t count);

/// For an interleaving inside a model that the real call cannot have: the thread stops, the others go on, and
/// the execution counts as blocked. Sampling never switches threads inside a call that does not wait.
[[noreturn]] void discard_execution();

/// `discard_execution` in an exhaustive search, which finds an equivalent execution. Sampling goes on.
void discard_if_searching();

/// What a signal does to a wait. If the handler has run and the wait does not end, it goes on.
enum class OnSignal : std::uint8_t {
  /// An interruptible wait ends, unless it has no deadline and the handler has SA_RESTART.
  MayRestart,
  Ends,
  /// The wait ends as `Signalled`, and the caller is to take the signal.
  Returns,
  /// The thread does not look for signals, nor for another thread's `fork`.
  Ignores,
};

/// What can end a wait early. The engine makes the `timeouts` and `eintr` choices itself.
struct Patience {
  /// On the scale of `current_time_ns`.
  std::optional<std::uint64_t> deadline_ns;
  bool interruptible = false;
  OnSignal on_signal = OnSignal::MayRestart;
};

enum class WaitEnd : std::uint8_t { Done, TimedOut, Interrupted, Signalled };

/// Chooses whether a sleep, such as a condition wait's, ends spuriously. The language allows that, so it is
/// no fault. A loop that only comes back to this sleep is made to wait here.
bool wakes_spuriously(const Patience& patience);

/// Repeats `attempt` until it returns true, waiting in between for a write to something it read.
/// An attempt that fails must have written nothing.
WaitEnd await(FunctionRef<bool()> attempt, const Patience& patience = {});

/// Waits, without a time limit, until the word is not busy, and then does `update`. It is cheaper than
/// `await` because the search also tries both functions on other values, and from other threads. So they
/// must be pure, except that `modification` may note a result for its caller: its last call is the real one.
void update_when_free(Target word, Order order, ValueTest is_busy, Modification modification);

/// Waits for the only write that `cell` will ever get, which is not 0, and reads it. Unlike `await`, it
/// adds no revisits.
WaitEnd await_once(Cell& cell, Value& value, const Patience& patience = {}, Order order = Order::Acquire);

inline Value await_once(Cell& cell) {
  Value value = 0;
  await_once(cell, value);
  return value;
}

/// The coherence-last value. Only for verdicts, once every thread has ended.
Value final_value(const Cell& cell);

/// A value that stands for these bytes in every thread, so a cell can hold a string or a list; 0 if empty.
Value intern(std::span<const std::byte> bytes);
/// The bytes behind a value of `intern`. They are aligned for any integer, and last for the execution.
std::span<const std::byte> interned(Value value);

}  // namespace shmcheck::sim
