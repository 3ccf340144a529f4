// Exhaustive search: TruSt (Kokologiannakis et al., POPL 2022). It visits each consistent graph once.
//
// An execution takes the first way (alternative) at each event and notes the others. A read may read an older
// write; a write may take an earlier place in coherence order, or revisit an earlier read, which drops events
// that are kept aside for later. So memory is bounded by the size of one execution, not by their number.
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "shmcheck/sim/run/core/strategy.hpp"
#include "shmcheck/sim/search/random.hpp"
#include "shmcheck/sim/search/revisits.hpp"
#include "shmcheck/sim/search/withdrawn_turns.hpp"

namespace shmcheck::sim {

class Exhaustive final : public Strategy {
 public:
  Exhaustive(model::MemoryModel memory_model, std::uint32_t turn_bound, model::Reductions reductions = {})
      : consistency_(memory_model), turn_bound_(turn_bound), reductions_(reductions) {}

  /// Gets ready to run the next execution; false if there is none.
  bool advance();

  void restart();

  /// Forgets all the ways not taken but one, drawn at random, and returns how many there were.
  std::size_t keep_one(Random& random);

  /// Removes and serialises the oldest way not taken, likely the largest. Empty if no other would be left.
  std::vector<std::byte> give_work();
  /// Replaces all work by a result of `give_work`. Call `advance` next.
  void take_work(std::span<const std::byte> work);

  static std::uint32_t look_ahead_limit_for(std::uint32_t turn_bound);

  RunPlan begin_run() override;
  ThreadId schedule(const Threads& threads) override;
  Pick pick(const Decision& decision) override;
  bool withdraws_turn(EventId first) override;
  void start_over() override;

 private:
  /// A branch that is yet to be explored: what to do with the graph, once it is truncated after `event`.
  struct Way {
    enum class Kind : std::uint8_t {
      /// `operand` is the event's pick.
      Decide,
      /// `Decide` for an RMW that reads the same write as another RMW, which its own write must then revisit.
      Displace,
      /// A stale read after which its thread would wait for good. It counts as blocked without being run.
      StaleWait,
      /// `operand` is the read that the event revisits.
      Revisit,
      /// The timed wait of thread `operand` expires next.
      Expire,
      /// The loop of event `operand` runs to its end, and all that it does not depend on comes later.
      RunAhead,
      /// Not a branch: puts back `tails_[operand]`, which the ways below it on the stack need.
      Restore,
    };

    Kind kind;
    EventId event;
    std::uint32_t operand;
    /// For `Displace`: the value that the RMW writes.
    Value written = 0;
  };

  static bool is_choice(const Way& way) { return way.kind != Way::Kind::Restore; }
  /// Whether `event` depends on `earlier`. Either may be `none`.
  bool follows(EventId event, EventId earlier) const {
    return earlier != none && event != none && graph_.depends_on(event, graph_[earlier]);
  }
  /// Adds a `RunAhead` way for the loop whose latest event is `last`, in the graph of the events below `end`.
  void add_way_to_run_ahead(EventId last, EventId end);
  Pick stalest_pick(const Event& event) const;
  void add_read_way(const Decision& decision, Pick pick);
  Pick pick_first_way(const Decision& decision);
  void displace(const Way& way);
  void revisit(EventId read);
  void run_ahead(EventId last);
  void keep_tail_from(EventId first);

  model::Consistency consistency_;
  std::uint32_t turn_bound_;
  model::Reductions reductions_;
  Revisits revisits_;
  WithdrawnTurns withdrawn_;
  std::vector<Way> ways_;
  /// The events that revisits have dropped. Tails from `tails_used_` on only keep their capacity.
  std::vector<model::Tail> tails_;
  std::uint32_t tails_used_ = 0;
  EventId unchanged_ = 0;
  bool is_blocked_ = false;
  /// The events from this one on have gone their first way.
  EventId first_fresh_ = 0;
  /// The latest event of a thread that was meant to run last, but ran because no other could.
  EventId forced_ = none;
  /// The thread that runs ahead of the others, until it leaves its loop.
  ThreadId runs_ahead_ = none;
  std::vector<Pick> allowed_;
};

}  // namespace shmcheck::sim
