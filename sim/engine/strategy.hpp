// The one interface through which every nondeterministic decision is made.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "shmcheck/model/consistency.hpp"
#include "shmcheck/model/graph.hpp"
#include "shmcheck/model/job.hpp"
#include "shmcheck/sim/engine/cells.hpp"

namespace shmcheck::sim {

/// Which way an event goes: the staleness of a read or a write, the value of a choice, a `LoopPlan`.
using Pick = std::uint32_t;

using model::LoopPlan;

/// Why a wait ended; the value of an `Expiry` event.
enum class Wake : std::uint8_t {
  /// What it waited for may have come.
  News,
  Deadline,
  /// Only to confirm that the loop cannot go on.
  Retry,
  Killed,
};

enum class Readiness : std::uint8_t {
  Blocked,
  /// It waits in a loop of the program. Another turn would do no harm.
  Looping,
  /// It is in a loop, and goes on when no other thread can.
  Yielding,
  /// It has been computing for so long that it may be waiting. It can be run, but others go first.
  Stalled,
  /// It is asleep until others have run.
  Held,
  Ready,
};

/// The threads, at a point where any of several could take the next event.
class Threads {
 public:
  virtual model::ThreadId bound() const = 0;
  virtual Readiness readiness(model::ThreadId thread) const = 0;
  bool can_run(model::ThreadId thread) const { return readiness(thread) == Readiness::Ready; }
  /// The first that can, from `thread` on; `model::none` if there is none.
  virtual model::ThreadId next_to_run(model::ThreadId thread) const = 0;
  /// It can run, but is known to fail a turn of a wait if it reads the latest write.
  virtual bool would_wait(model::ThreadId thread) const = 0;
  /// For a search: the thread whose timed wait could expire before the next event, or `model::none`.
  virtual model::ThreadId due() const = 0;
  virtual bool is_past_bound(model::ThreadId thread) const = 0;
  /// Whether some waiter has missed a write, so that the execution ends once no thread can run.
  virtual bool is_blocked() const = 0;
  /// Ends the execution as blocked.
  [[noreturn]] virtual void give_up() const = 0;
  /// The next event of this `Looping` thread is a `LoopPlan::Retry`.
  virtual void retry(model::ThreadId thread) const = 0;
  /// A write that leaves a waiting thread behind for good, unless a revisit drops it; or `model::none`.
  virtual model::EventId missed_write() const = 0;

  struct Current {
    model::ThreadId thread = model::none;
    bool can_run = false;
    /// It can run, and is in the middle of a call.
    bool is_inside_call = false;
  };
  virtual Current current() const = 0;

 protected:
  ~Threads() = default;
};

/// What the engine knows about an event, beyond what the graph says.
struct Question {
  /// The number of picks of a choice.
  Pick choices = 1;
  /// Set if a choice's picks from 1 on are faults.
  std::optional<model::Fault> fault;
  /// For the read of an update, if what it will write is known to follow from the value read alone.
  const Modification* modification = nullptr;
  /// For a read: whether a value is known to do nothing but leave the thread waiting.
  const ValueTest* leaves_waiting = nullptr;
  /// For a plan: the turns that the loop has made, or `model::none` if it must be probed, and their kind.
  std::uint32_t turns = 0;
  bool works = false;
};

/// Why an event is to go its first way only.
enum class Restraint : std::uint8_t {
  None,
  PastBound,
  Confirming,
};

/// The newest event of the graph, not yet decided.
struct Decision {
  model::Graph& graph;
  model::Consistency& consistency;
  const Question& question;
  model::EventId event;
  /// As in `Threads`.
  model::EventId missed_write;
  Restraint restraint;

  /// Replaces `picks` by those up to `limit` that keep the graph consistent, in rising order.
  /// Only the write of a read-modify-write can have none, or one above `limit`.
  void allowed(std::vector<Pick>& picks, Pick limit = model::none) const;
};

class Strategy {
 public:
  virtual ~Strategy() = default;

  /// The graph to execute: its events are repeated first, and then it is extended.
  virtual model::Graph& graph() = 0;

  /// Returns how many of the graph's first events have not changed since its last run. They need not run
  /// again.
  virtual model::EventId begin_run() { return 0; }

  /// The most that `begin_run` will ever return.
  virtual model::EventId most_unchanged() const { return 0; }

  /// After this many turns that work, a thread runs only when no other can, and its events are restrained.
  virtual std::uint32_t turn_bound() const { return model::none; }

  /// The calls for which a loop is followed alone before it is taken to be endless.
  virtual std::uint32_t patience() const { return least_patience; }
  static constexpr std::uint32_t least_patience = 1 << 20;

  /// Whether what the engine learns about loops in this run may change later runs.
  virtual bool may_teach() const { return false; }

  /// The run is given up, and the next one must go the same way.
  virtual void start_over() {}

  /// Whether the graph is known to be blocked, so that it need not be run.
  virtual bool is_blocked() const { return false; }

  /// `model::none` if no thread can run.
  virtual model::ThreadId schedule(const Threads& threads) = 0;

  /// Asked for every new event. `model::none` gives the execution up as inconsistent.
  virtual Pick pick(const Decision& decision) = 0;

  /// If true, a failed turn of a wait is never extended: the strategy revisits its reads instead.
  virtual bool revisits_reads() const { return false; }

  /// Whether it follows choices that another strategy made, so that a thread must wait wherever it did then.
  virtual bool repeats_others() const { return false; }

  /// A thread has to wait after a turn that began with event `first`. True if the strategy has taken that
  /// turn out of the graph, to run the thread later.
  virtual bool postpones(model::EventId /*first*/) { return false; }

  /// Whether nothing is to be gained from an execution in which a thread waits for good after `read`.
  virtual bool is_dead_end(model::EventId /*read*/) const { return false; }
};

}  // namespace shmcheck::sim
