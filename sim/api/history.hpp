// Questions about the calling thread's causal past. None is an event, and the answers are the same in any
// replay.
#pragma once

#include <cstdint>
#include <optional>

#include "shmcheck/sim/api/cells.hpp"

namespace shmcheck::sim {

/// A point in a thread's run: just before its event with this index. It also stands for that event.
struct Moment {
  ThreadId thread = model::none;
  std::uint32_t events = 0;

  bool operator==(const Moment&) const = default;
};

Moment this_moment();
/// The calling thread's latest event.
inline Moment last_event() { return {this_moment().thread, this_moment().events - 1}; }

/// Whether something that the thread did after that moment happens before now.
bool has_seen_beyond(Moment moment);

/// Whether the caller could have reached its own moment `start` before the event `write`, which it has seen
/// since.
bool could_precede(Moment start, Moment write);
/// Whether so little time has passed since the event that a peer need not have run in between.
bool is_recent(Moment event);

/// What is known of a write. All is false for the value that a word or cell starts with.
struct Source {
  bool is_a_model = false;
  /// The write does not happen before the read.
  bool is_unordered = false;
};

// These are about the write that the caller's `load`, or `update` that wrote nothing, has just read.
Source source_of_last_read();
/// The latest write up to that one for which `matches` holds, given the values before and after it.
std::optional<Moment> find_earlier_write(FunctionRef<bool(Value, Value)> matches);

}  // namespace shmcheck::sim
