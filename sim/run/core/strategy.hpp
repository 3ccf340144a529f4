// The one interface through which every nondeterministic decision is made.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "shmcheck/model/graph/consistency.hpp"
#include "shmcheck/model/graph/graph.hpp"
#include "shmcheck/model/records/job.hpp"
#include "shmcheck/model/records/reductions.hpp"
#include "shmcheck/sim/api/cells.hpp"

namespace shmcheck::sim {

/// Which way an event goes: the staleness of a read or a write, the value of a choice, a `LoopPlan`.
using Pick = std::uint32_t;

using model::LoopPlan;

/// Why a wait ended; the value of an `Expiry` event.
enum class Wake : std::uint8_t {
  /// A write that the thread waits for may have come.
  Write,
  Deadline,
  /// The thread makes one more turn, only to confirm that it cannot leave its loop.
  Retry,
  Killed,
};

enum class Readiness : std::uint8_t {
  Blocked,
  /// Waits in a loop of the program. Another turn would do no harm.
  Looping,
  /// In a loop, and goes on only when no other thread can.
  Yielding,
  /// Has computed for so long that it may be polling. It can be run, but other threads go first.
  Stalled,
  /// Ahead in virtual time, so asleep until other threads have caught up.
  Held,
  Ready,
};

/// The threads, at a point where any of several could take the next event.
class Threads {
 public:
  virtual ThreadId bound() const = 0;
  virtual Readiness readiness(ThreadId thread) const = 0;
  bool can_run(ThreadId thread) const { return readiness(thread) == Readiness::Ready; }
  /// The first thread from `thread` on that can run; `none` if there is none.
  virtual ThreadId next_to_run(ThreadId thread) const = 0;
  /// The thread can run, but its next read is known to fail a turn of a wait on the latest value.
  virtual bool would_wait(ThreadId thread) const = 0;
  /// Hashes of the word that the thread's latest call is about, and of that call's place in the code. Both
  /// are the same for all threads and processes, and only guide sampling.
  virtual std::uint32_t next_word(ThreadId thread) const = 0;
  virtual std::uint32_t next_place(ThreadId thread) const = 0;
  /// For a search: the thread whose timed wait could expire before the next event, or `none`.
  virtual ThreadId due() const = 0;
  /// Whether scheduling the thread would make its timed wait expire, due or not.
  virtual bool can_expire(ThreadId thread) const = 0;
  virtual bool is_past_bound(ThreadId thread) const = 0;
  /// Whether some waiter has missed a write, so that the execution ends once no thread can run.
  virtual bool is_blocked() const = 0;
  /// Ends the execution as blocked.
  [[noreturn]] virtual void give_up() const = 0;
  /// Makes the next event of a `Looping` thread a `LoopPlan::Retry`.
  virtual void retry(ThreadId thread) const = 0;
  /// In a long run: the chosen thread also takes so many further steps, unless it waits or yields.
  virtual void grant_burst(std::uint32_t steps) const = 0;
  /// A write that a waiter has missed, which blocks the execution unless a revisit drops it; or `none`.
  virtual EventId missed_write() const = 0;

  struct Current {
    ThreadId thread = none;
    bool can_run = false;
    /// The thread can run, and is in the middle of a call.
    bool is_inside_call = false;
  };
  virtual Current current() const = 0;

 protected:
  ~Threads() = default;
};

/// What the engine knows about an event, beyond what the graph says.
struct Question {
  Pick choices = 1;
  /// Set if a choice's picks from 1 on are faults.
  std::optional<model::Fault> fault;
  /// For the read of an RMW whose written value depends only on the value read: that function.
  const Modification* modification = nullptr;
  /// For a read: whether a value is known to do nothing but leave the thread waiting.
  const ValueTest* leaves_waiting = nullptr;
  /// The same, but it finds out, which costs a fraction of a run.
  const ValueTest* would_wait = nullptr;
  /// A run that reads something new will be followed an instruction at a time.
  bool is_run_costly = false;
  /// For a plan: the loop's turns so far, or `none` if it must be probed, and whether they are `Turn::works`.
  std::uint32_t turns = 0;
  bool works = false;
};

/// Why an event may take only its first pick: its loop is past the bound, or waits are being confirmed.
enum class Restraint : std::uint8_t {
  None,
  PastBound,
  Confirming,
};

/// The newest event of the graph, not yet decided.
struct Decision {
  Graph& graph;
  model::Consistency& consistency;
  const Question& question;
  EventId event;
  EventId missed_write;
  Restraint restraint;

  /// Replaces `picks` by those up to `limit` that keep the graph consistent, in rising order.
  /// Only the write of a read-modify-write can have none, or one above `limit`.
  void allowed(std::vector<Pick>& picks, Pick limit = none) const {
    picks.clear();
    if (is_read(graph[event])) return consistency.allowed_reads(graph, event, limit, picks);
    if (is_write(graph[event])) return consistency.allowed_places(graph, event, none, limit, picks);
    for (Pick pick = 0; pick < question.choices && pick <= limit; ++pick) picks.push_back(pick);
  }
};

/// How the engine is to make one run.
struct RunPlan {
  static constexpr std::uint32_t least_look_ahead_limit = 1 << 20;

  enum class Kind : std::uint8_t {
    /// A waiter makes another turn when a write arrives.
    Sample,
    /// A waiter's failed turn is never extended: the strategy revisits its reads instead.
    Search,
    /// The run follows the choices of another run, so a thread must wait wherever it did then.
    Script,
    /// A sample of any length, which depends on nothing that other runs have shown; see core/long_runs.hpp.
    Long,
  };

  Kind kind;
  /// The graph is known to be blocked, so it need not be run.
  bool is_blocked = false;
  /// What the engine learns about loops in this run may change later runs.
  bool may_teach = false;
  /// The run repeats one whose timing was possible, so no lag is too long.
  bool trusts_timing = false;
  /// How many of the graph's first events are as in the last run. A checkpoint can stand in for them.
  EventId unchanged = 0;
  /// The most that `unchanged` will ever be, so later checkpoints are useless.
  EventId most_unchanged = 0;
  /// After this many turns with `Turn::works`, a thread is past the bound: it yields, and takes first picks.
  std::uint32_t turn_bound = none;
  /// For how many calls a look-ahead follows a loop before the loop is taken to be endless.
  std::uint32_t look_ahead_limit = least_look_ahead_limit;
  model::Reductions reductions;
  /// Of a long run, in place of the job's. Any other run ends here so that a long one can be made instead.
  std::uint32_t event_limit = none;
};

class Strategy {
 public:
  virtual ~Strategy() = default;

  /// A run first repeats the events that this graph has, and then extends it.
  Graph& graph() { return graph_; }

  virtual RunPlan begin_run() = 0;

  /// Which thread takes the next event; `none` if no thread can run.
  virtual ThreadId schedule(const Threads& threads) = 0;

  /// Which way a new event goes. `none` gives the execution up as inconsistent.
  virtual Pick pick(const Decision& decision) = 0;

  /// A turn from event `first` on has failed. True if the strategy removed it, to run the thread later.
  virtual bool withdraws_turn(EventId /*first*/) { return false; }

  /// The engine abandons the run, and the next run must make the same decisions.
  virtual void start_over() {}

 protected:
  Graph graph_;
};

}  // namespace shmcheck::sim
