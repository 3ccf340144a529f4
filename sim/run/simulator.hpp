// Runs executions of one job. A process can have only one simulator at a time.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "shmcheck/model/records/report.hpp"
#include "shmcheck/model/records/symbols.hpp"
#include "shmcheck/sim/load/blind_spots.hpp"
#include "shmcheck/sim/load/program.hpp"
#include "shmcheck/sim/run/core/lessons.hpp"
#include "shmcheck/sim/run/core/outcome.hpp"
#include "shmcheck/sim/run/core/strategy.hpp"
#include "shmcheck/sim/run/waiting/cuts.hpp"

namespace shmcheck::sim {

struct Engine;
struct Models;
class Recorder;
class HostSignals;

class Simulator {
 public:
  /// With `symbols`, the places where faults can strike are counted, and suppressed races are passed over.
  Simulator(const model::Job& job, Programs programs, const Models& models,
            model::Symbols* symbols = nullptr);
  ~Simulator();

  /// Once this holds, a run ends at one of its next events. A signal handler calls it.
  void abandon_runs_when(std::function<bool()> is_time_up);
  /// In any run so far.
  std::uint32_t most_events() const { return most_events_; }

  /// Runs the strategy's graph, and extends it until the execution ends.
  Outcome run(Strategy& strategy);

  /// Runs `script` and describes the execution. `expected` is the finding that it should end with.
  model::Trace record(const model::Script& script, std::optional<model::BugKind> expected,
                      model::Symbols& symbols, bool trap_at_failure = false);

  /// Repeats a long run that came to `ending`, and describes the last part of it.
  model::Trace record_long(Strategy& strategy, LongEnding ending, model::Symbols& symbols,
                           bool trap_at_failure = false);

  /// Runs `script`, which must have a load-buffering race, and gives the lines of its read and its write.
  std::array<model::Site, 2> locate_load_buffering_race(const model::Script& script, model::Symbols& symbols);

  // Results of the latest run.
  /// The finding cites no steps; `record` gives those.
  const model::Finding& finding() const;
  /// A measure of the run's cost that does not depend on the machine.
  std::uint64_t effort() const { return effort_; }
  /// Whether a wait woke, or a weak compare-exchange failed, spuriously.
  bool was_spurious() const;
  /// It may make another run, of the same execution without reductions.
  bool has_load_buffering_race();
  LongEnding long_ending() const;
  bool is_at_event_limit() const;
  /// Whether it ended as `TooLong`, and a long run could go further.
  bool is_worth_a_long_run() const;
  /// The choices that repeat the run, up to event `end`.
  model::Script script(EventId end = none) const;

  /// Lowers the limit of silence, and so of look-aheads. That speeds up repeating a known hang.
  void set_short_look_ahead(bool is_short);
  /// Cuts a run short at the limit of silence, even if its loop may yet end.
  void set_impatient(bool is_impatient);

  // Results of all runs so far.
  /// The caller may add lessons before the first run.
  Lessons& lessons();
  /// If this is not empty, the runs prove nothing, and the search must start again with these premises.
  const Premises& missed_premises() const;
  bool has_missed_premises() const;
  /// Makes them premises of the runs to come, which need a new strategy. False if there were none.
  bool adopt_missed_premises();
  const std::set<std::uint32_t>& trusted_stacks() const;
  Reductions used_reductions() const;
  Cuts take_cuts();
  std::vector<std::string> assumptions() const;
  Unseen unseen_in_executed_programs() const;
  std::vector<model::FaultSite> fault_sites() const;
  /// Only the lines that were reached. Both need `symbols`, and the second a job with `changed_orders`.
  const model::Coverage& coverage() const;
  const std::set<model::OrderSite>& order_sites() const;
  /// The indices of the job's suppressions that have suppressed a race.
  const std::set<std::uint32_t>& race_rules() const;
  const std::set<std::uint64_t>& racing_words() const;

 private:
  Outcome run(Strategy& strategy, Recorder* recorder);
  model::Trace trace_of_run(Outcome outcome, Recorder& recorder) const;
  bool confirm(FunctionRef<bool(Outcome)> is_shown);

  /// The deleter only runs the destructor, since the engine lives in `engine_storage`.
  std::unique_ptr<Engine, void (*)(Engine*)> engine_;
  std::unique_ptr<HostSignals> host_signals_;
  model::Script confirmed_script_;
  std::unique_ptr<Strategy> confirmation_;
  model::Limits limits_;
  std::uint64_t effort_ = 0;
  std::uint32_t most_events_ = 0;
};

}  // namespace shmcheck::sim
