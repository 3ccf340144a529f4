// What the turns of a loop amount to, judged from their events alone. docs/waiting-loops.md has the argument.
//
// A turn is what a thread does between two calls at the same place with the same operands.
#pragma once

#include <functional>
#include <span>

#include "shmcheck/model/graph/graph.hpp"

namespace shmcheck::model {

/// Consecutive events of one thread.
using Events = std::span<const EventId>;

struct Turn {
  enum class Kind : std::uint8_t {
    /// The turn changed nothing, so removing it from an execution loses no behaviour.
    Stutter,
    /// A stutter, except that it changed shared words and put them back, which a peer may see.
    Restoring,
    /// The turn changed only the thread's own state and read nothing new, so the next can read the same.
    Counting,
    Progress,
  };

  Kind kind = Kind::Progress;
  /// The turn "works": it wrote, timed out, had a choice go other than its first way, or read a new value
  /// after a second of sleep. Its loop may be a wait or real work, so such turns count towards the bound.
  bool works = false;
  /// The turn left the thread's state unchanged, and not because of a spurious event or an injected fault.
  bool is_cycle = false;
  /// Each word that the turn changed ends with the value that it had before the turn.
  bool keeps_values = true;
  /// The turn wrote a word of the program, which weak memory may show to a peer long afterwards.
  bool may_be_seen_late = false;
  bool times_out = false;
  bool reads_clock = false;
  /// The turn had a spurious wake-up or compare-exchange failure, which cannot be relied on to recur.
  bool is_spurious = false;
  bool wakes_spuriously = false;
};

/// `has_changed`: the thread's live registers, stack or plain memory differ from what they were before
/// `turn`. The result depends only on the thread's causal past, so every run of a graph gets the same.
Turn judge_turn(const Graph& graph, Events turn, bool has_changed);

/// Whether `write` belongs to an RMW that wrote back the value it read, such as a failed test-and-set.
inline bool keeps_value(const Graph& graph, const Event& write) {
  return write.paired_read != none && graph.value_read(graph[write.paired_read]) == write.value;
}

inline bool changes_word(const Graph& graph, const Event& event) {
  return is_write(event) && !event.clock && !keeps_value(graph, event);
}

/// Whether the event neither changes a word nor reads a write that is new to its thread, so it can recur.
bool is_quiet(const Graph& graph, const Event& event);

/// Whether a `Restoring` turn can be removed from the execution without changing it: of other threads'
/// events, only those that are `is_idle` saw the turn's changes or came between its writes.
bool is_removable(const Graph& graph, Events turn, const std::function<bool(EventId)>& is_idle);

/// `Perhaps`: some thread saw another's temporary value only in RMWs, whose results it may ignore.
enum class Livelock : std::uint8_t { No, Perhaps, Yes };

/// Whether `turns`, the latest of different threads and each `is_cycle`, can repeat together for ever, with
/// every thread that is disturbed also disturbing another. Events that are `is_idle` are ignored.
Livelock judge_cycle(const Graph& graph, std::span<const Events> turns,
                     const std::function<bool(EventId)>& is_idle);

}  // namespace shmcheck::model
