// One state of a program with loops. It is all bytes, so that it can be hashed and compared as such.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "shmcheck/tests/oracle/loop_program.hpp"

namespace shmcheck::oracle::loops {

inline constexpr int atomic_words = Z + 1;
inline constexpr int lock_count = Bell - Mutex + 1;
/// Under weak memory, the most writes to one word that can still be read.
inline constexpr int deepest_history = 4;

/// For each atomic word, the place in its `History` of the oldest write that may be read.
using View = std::array<std::uint8_t, atomic_words>;

struct Write {
  std::uint8_t value = 0;
  /// An update follows the write that it read directly.
  bool is_update = false;
  /// What an acquiring reader learns.
  View released{};
};

/// In coherence order.
struct History {
  std::uint8_t size = 1;
  /// The spare one is in use only while a write is being added.
  std::array<Write, deepest_history + 1> writes{};

  std::uint8_t latest() const { return writes[size - 1].value; }
};

struct Countdown {
  std::uint8_t ticks_left = 0;
  /// With no ticks left but this unset, the end is so near that a reading can fall on either side.
  bool has_expired = true;
};

enum class Phase : std::uint8_t {
  /// Before the instruction.
  Ready,
  /// In a timed lock, on the condition variable, or in line for the ticket lock.
  Waiting,
  /// These two have left the condition variable, and need the mutex back.
  Woken,
  TimedOut,
  Ended,
  Crashed,
  Failed,
};

struct ThreadState {
  std::uint8_t at = 0;
  Phase phase = Phase::Ready;
  std::uint8_t own = 0;
  std::uint8_t notes = 0;
  std::uint8_t tickets_ahead = 0;
  View view{};
  Countdown timer;
  std::uint8_t sleep_ticks_left = 0;
  /// The ticks by which it has been passed while awake.
  std::uint8_t lag = 0;

  bool is_live() const { return phase < Phase::Ended; }
};

struct LockState {
  /// Holders, and for the ticket lock those in line too. For the bell, posts that nobody has taken.
  std::uint8_t count = 0;
  View released{};
};

struct State {
  std::array<ThreadState, MaxThreads> threads;
  std::array<History, atomic_words> words;
  std::array<LockState, lock_count> locks;
  bool rwlock_has_writer = false;
  std::uint8_t data = 0;
  std::uint8_t polls = 0;
  Countdown lease;
  /// Whether a thread without lag has read the clock since the last tick.
  bool is_clock_current = false;
  bool has_faulted = false;
  /// A bit for the thread that a time-out fault lets run alone, for as long as no other takes a step.
  std::uint8_t running_ahead = 0;

  LockState& lock(Place place) { return locks[place - Mutex]; }
  const LockState& lock(Place place) const { return locks[place - Mutex]; }
};

static_assert(std::has_unique_object_representations_v<State>);

enum class Cause : std::uint8_t {
  /// A step that can be taken again and again.
  Steady,
  /// One that cannot: it uses an overwritten value, or finds that a deadline is still ahead.
  Transient,
  /// A spurious event or a fault, which need never happen.
  Unfair,
  Tick,
};

struct Step {
  State after;
  std::uint8_t thread = 0;
  Cause cause = Cause::Steady;
};

}  // namespace shmcheck::oracle::loops
