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

/// A location of kernel state. It lives in the arena and never moves. Making one is no event, so
/// it can be made on first use, by whoever comes first. The other fields are the engine's.
struct Cell {
  Value initial = 0;
  model::LocationId location = model::none;
  /// The coherence-latest write that has run in this execution.
  EventId latest = model::none;
};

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

// These accesses are never stale against each other. `order` says how they order the program's own memory.
Value load(Target target, Order order = Order::Relaxed);
void store(Target target, Value value, Order order = Order::Relaxed);
/// One atomic step; returns the value read. If it writes nothing, it orders nothing. `order` is not
/// `SeqCst`. Every pair of updates of one target doubles the search.
Value update(Target target, Order order, Modification modification);

/// Whether a relaxed load reads `expected`. If so it orders nothing, even through later fences, and the
/// caller must load the same write again. That lets a later step seem to be one with the comparison.
bool peek(Target target, Value expected);

/// Identifies, within this execution, the write that the calling thread's latest `load` read.
EventId write_just_read();

void fence(Order order);

/// Any number below `count`; each is explored.
std::uint32_t choose(std::uint32_t count);

/// The execution has taken a way that the model never meant to offer. Other threads go on, but
/// the execution counts as blocked. Sampling never switches threads inside a call that does not wait.
[[noreturn]] void discard_execution();

/// The same, where an exhaustive search has the execution without this detour too. Sampling goes on.
void discard_if_searching();

/// What can end a wait early. The engine makes the `timeouts` and `eintr` choices itself.
struct Patience {
  /// On the scale of `current_time_ns`.
  std::optional<std::uint64_t> deadline_ns;
  bool interruptible = false;
};

enum class WaitEnd : std::uint8_t { Done, TimedOut, Interrupted };

/// Before a sleep that may end for no reason, as a condition wait's may: whether it does. The language allows
/// that, so it is no fault. A loop that only comes back to this sleep is made to wait here.
bool wakes_spuriously(const Patience& patience);
/// After that: the latest write has taken the thread off the list of sleepers, and nobody had woken it.
void note_spurious_exit();

/// Repeats `attempt` until it returns true, waiting in between for a write to something it read.
/// An attempt that fails must have written nothing.
WaitEnd await(FunctionRef<bool()> attempt, const Patience& patience = {});

/// Waits, without a limit, until the word is not busy, and then does `update`. That costs the search less
/// than `await`, as both functions are also asked about other values, and on other threads. So they must be
/// pure, but for what `modification` notes for its caller: its last call is the real one.
void update_when_free(Target word, Order order, ValueTest is_busy, Modification modification);

/// Waits for the only write that `cell` will ever get, and reads it into `value` with acquire order.
/// Unlike `await`, it adds no work to the search.
WaitEnd await_once(Cell& cell, Value& value, const Patience& patience = {});

inline Value await_once(Cell& cell) {
  Value value = 0;
  await_once(cell, value);
  return value;
}

/// The coherence-last value. Only for verdicts, once every thread has ended.
Value final_value(const Cell& cell);

/// A value that stands for these bytes, whoever asks and whenever; 0 for no bytes.
/// That is how a cell holds a string or a list.
Value intern(std::span<const std::byte> bytes);
/// The bytes are aligned for any integer, and last for the execution.
std::span<const std::byte> interned(Value value);

}  // namespace shmcheck::sim
