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
    /// It changed nothing, so every execution is as good without it.
    Stutter,
    /// The same, but for shared words that it changed and put back, which a peer may see.
    Restoring,
    /// It changed only the thread's own state and read nothing new, so the next turn can read the same.
    Counting,
    Progress,
  };

  Kind kind = Kind::Progress;
  /// It wrote, timed out, made an unusual choice or slept for news, in a loop that may be a wait as well as
  /// work.
  bool works = false;
  /// It left the thread's state as it was, and nothing spurious or injected made it do so.
  bool is_cycle = false;
  /// Each word that it changed ends with the value that it found there.
  bool keeps_values = true;
  /// It wrote a word of the program, which weak memory may show to a peer long after the turn.
  bool may_be_seen_late = false;
  bool times_out = false;
  bool reads_clock = false;
  /// It had a spurious wake-up or failure, which cannot be relied on to recur.
  bool is_spurious = false;
  bool wakes_spuriously = false;
};

/// `has_changed`: the thread's live registers, stack or plain memory differ from what they were before
/// `turn`. The result depends only on the thread's causal past, so every run of a graph gets the same.
Turn judge_turn(const Graph& graph, Events turn, bool has_changed);

/// A write that is no store and leaves the value as it was, such as a failed exchange.
bool keeps_value(const Graph& graph, const Event& write);

/// Whether the event could be made again, right after itself, without changing or teaching anything.
bool is_quiet(const Graph& graph, const Event& event);

/// Whether the execution is as good without a `Restoring` turn: only idle events saw it or came between its
/// writes.
bool is_removable(const Graph& graph, Events turn, const std::function<bool(EventId)>& is_idle);

/// `Perhaps`: only updates have read what another thread put back, and their results may be unused.
enum class Livelock : std::uint8_t { No, Perhaps, Yes };

/// Whether `turns`, the latest ones of different threads and all cycles, can be repeated together for ever
/// although each thread that they disturb disturbs another. The idle events among them are left out.
Livelock judge_cycle(const Graph& graph, std::span<const Events> turns,
                     const std::function<bool(EventId)>& is_idle);

}  // namespace shmcheck::model
