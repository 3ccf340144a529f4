// A whole check: its searches, their phases and the budget.
#include "shmcheck/sim/check/check.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <chrono>

#include "shmcheck/model/records/coverage.hpp"
#include "shmcheck/model/records/suppression.hpp"
#include "shmcheck/model/records/verdict.hpp"
#include "shmcheck/sim/api/threads.hpp"
#include "shmcheck/sim/check/conclusion.hpp"
#include "shmcheck/sim/check/deepening.hpp"
#include "shmcheck/sim/check/phase.hpp"
#include "shmcheck/sim/space/host_limits.hpp"

namespace shmcheck::sim {
namespace {

using Clock = std::chrono::steady_clock;

std::uint32_t processor_count() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  return std::max(CPU_COUNT(&allowed), 1);
}

constexpr double default_seconds = 10;

using GivesUp = std::function<bool(const Progress&)>;
bool never(const Progress& /*progress*/) { return false; }

class Check {
 public:
  Check(const model::Job& job, const CheckOptions& options, model::Symbols& symbols)
      : job_(job), options_(options), symbols_(symbols), programs_(read_programs(job)) {}

  model::Report run() {
    if (options_.search == Search::Auto) {
      run_auto();
    } else if (options_.search == Search::Exhaustive) {
      search_ever_deeper(never);
    } else {
      // The first execution shows which addresses are worth reusing.
      sample(options_.search, std::min<std::uint64_t>(1, options_.executions.value_or(1)), never);
      sample_rest(options_.search);
    }
    sample_with_reuse();
    if (accident_.empty() && !is_exhausted_ && is_interrupted()) accident_ = "the check was interrupted";
    model::Report report = conclude(job_, programs_, options_,
                                    {tally_, is_exhausted_, accident_, turn_bound_, blind_spots_}, symbols_);
    report.seconds = elapsed();
    report.order_sites = tally_.order_sites;
    report.has_load_buffering_race = tally_.load_buffering.has_value();
    return report;
  }

 private:
  double elapsed() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  bool has_spent(double share) const { return seconds_ && elapsed() >= *seconds_ * share; }
  bool is_interrupted() const { return options_.stop != nullptr && *options_.stop; }
  bool must_end() const { return tally_.failure || !accident_.empty() || is_interrupted() || has_spent(1); }

  /// Whether the grace period for running executions, after an interrupt or the time budget, is over.
  bool is_overdue() {
    if (is_interrupted() && !interrupted_at_) interrupted_at_ = elapsed();
    if (interrupted_at_ && elapsed() > *interrupted_at_ + 1) return true;
    // A silent thread is reported as a hang only after `silence_ms` of processor time, so allow for that.
    const double grace_seconds = std::max(10.0, 3 * (job_.limits.silence_ms / 1000.0));
    return hurried_at_ && elapsed() > *hurried_at_ + grace_seconds;
  }

  /// The default budget leaves the first execution time to end, and that of a build's test more.
  bool must_hurry(const Progress& phase) {
    const bool awaits_first = options_.has_default_budget && spent_executions_ + phase.executions == 0;
    const double grace_seconds = !awaits_first ? 0.3 : job_.is_in_build ? 290 : 110;
    const bool must = seconds_ && elapsed() > *seconds_ + grace_seconds;
    hurried_at_ = must ? hurried_at_.value_or(elapsed()) : std::optional<double>();
    return must;
  }

  std::optional<std::uint64_t> executions_left() const {
    if (!options_.executions) return std::nullopt;
    return *options_.executions - std::min(*options_.executions, spent_executions_);
  }

  // Samples first: that finds most bugs at once, while a depth-first search may stay long in one subtree.
  void run_auto() {
    constexpr std::uint64_t brief_sample = 1000;
    sample(Search::Portfolio, std::min(brief_sample, options_.executions.value_or(UINT64_MAX) / 10 + 1),
           [&](const Progress&) { return has_spent(0.1); });
    if (must_end()) return;
    const bool awaits_long_run = tally_.lessons.needs_long_runs && tally_.complete == 0;
    if (awaits_long_run || tally_.longest > job_.limits.events) return sample_rest(Search::Portfolio);
    search_ever_deeper([&](const Progress& progress) {
      if (!has_spent(0.15)) return false;
      // `seconds_left` is rough, and empty once the search has made more runs than were estimated.
      const double available = *seconds_ - elapsed();
      if (has_spent(0.7)) return progress.seconds_left.value_or(*seconds_) > available;
      return progress.seconds_left.value_or(0) > (has_spent(0.4) ? 4 : 100) * available;
    });
    if (!is_exhausted_ || has_given_up_) sample_rest(Search::Portfolio);
  }

  void sample_rest(Search search) {
    reuse_noticed_frees();
    if (!must_end() && executions_left() != 0 && !tally_.has_one_way)
      sample(search, executions_left(), never);
  }

  model::Refinements& refinements() { return tally_.lessons.premises.refinements; }

  /// False if later phases had that choice already.
  bool reuse_noticed_frees() {
    const std::size_t before = refinements().reused.size();
    refinements().reused.insert(tally_.lessons.noticed_frees.begin(), tally_.lessons.noticed_frees.end());
    return refinements().reused.size() != before;
  }

  void sample(Search search, std::optional<std::uint64_t> executions, const GivesUp& gives_up) {
    const Tally sampled =
        run_phase_of({job_, programs_, symbols_, search, executions, sampled_, shard()}, workers(), gives_up)
            .tally;
    const std::uint64_t earlier = tally_.complete;
    add_unproved(sampled);
    // Count only up to the failing execution: how far other workers got beyond it depends on timing.
    if (tally_.failure)
      tally_.complete = earlier + tally_.failure->execution - std::min(sampled_, tally_.failure->execution);
    sampled_ += sampled.complete + sampled.blocked + sampled.too_long;
  }

  /// The search reuses an address only where it sees the program read it back; see
  /// run/memory/address_reuse.cpp.
  void sample_with_reuse() {
    const std::set<model::FreedBlocks> reusable = tally_.lessons.reusable_frees;
    if (reusable.empty() || tally_.lessons.needs_long_runs || tally_.failure || shard().index != 0) return;
    tally_.assumptions.insert(
        "Where no thread is seen to keep a freed block's address, its reuse is only sampled.");
    // These may go a little past the time limit, as the other phases have used that up.
    if (seconds_) seconds_ = std::max(*seconds_, elapsed() + std::min(*seconds_ / 10, 0.5));
    const auto sample_briefly = [&] {
      constexpr std::uint64_t most_executions = 200;
      const std::uint64_t least = is_exhausted_ ? std::min<std::uint64_t>(spent_executions_, 16) : 1;
      const std::uint64_t executions = std::clamp(spent_executions_ / 20, least, most_executions);
      const double deadline = elapsed() + std::max(1.0, elapsed() / 20);
      if (must_end()) return;
      const PhaseResult sampled = run_phase_of({job_, programs_, symbols_, Search::Pct, executions}, 1,
                                               [&](const Progress&) { return elapsed() > deadline; });
      if (sampled.tally.failure) tally_.add(sampled.tally);
    };
    refinements().reuses_at_once = true;
    sample_briefly();
    if (!is_exhausted_) return;
    refinements().reuses_at_once = false;
    refinements().reused = reusable;
    sample_briefly();
  }

  /// Adds a phase's results. The counts of a finished exhaustive search stay, as they count distinct graphs.
  void add_unproved(Tally more) {
    spent_executions_ += more.complete;
    if (is_exhausted_ && !more.failure)
      more.complete = more.suppressed = more.spurious = more.blocked = more.too_long = 0;
    more.cuts = {};
    more.reductions = {};
    tally_.add(more);
  }

  /// Repeats the exhaustive search with a larger bound on loop turns, until no loop is cut or time is up.
  void search_ever_deeper(const GivesUp& gives_up) {
    Deepening deepening(job_.limits.loop_turns);
    if (options_.shard) agree_with_shards(deepening);
    for (bool adds_reuse = false;;) {
      // Without a budget the first search runs to its end. Deepening may never end, so it gets a deadline.
      const bool is_optional = is_exhausted_ && !seconds_ && !options_.executions && !options_.needs_proof &&
                               (!deepening.is_last() || adds_reuse);
      const double deadline = std::max(default_seconds, 2 * first_round_seconds_);
      const PhaseResult round = run_phase_of(
          {job_, programs_, symbols_, Search::Exhaustive, executions_left(), 0, shard(), deepening.bound()},
          workers(), [&](const Progress& progress) {
            return gives_up(progress) || (is_optional && elapsed() > deadline);
          });
      if (first_round_seconds_ == 0) first_round_seconds_ = elapsed();
      const Tally& found = round.tally;
      const bool has_ended = round.is_finished && !found.failure && found.too_long == 0;
      has_given_up_ = !has_ended;
      add_unproved(found);
      if (!has_ended) return;
      const auto is_shared = [&](std::uint32_t thread) {
        return found.lessons.shared_stacks.contains(thread);
      };
      if (std::ranges::any_of(found.trusted_stacks, is_shared)) continue;
      if (found.complete != 0 || options_.shard) {
        is_exhausted_ = true;
        turn_bound_ = deepening.bound();
        tally_.complete = found.complete;
        tally_.suppressed = found.suppressed;
        tally_.spurious = found.spurious;
        tally_.blocked = found.blocked;
        tally_.too_long = 0;
        tally_.cuts = found.cuts;
        tally_.reductions = found.reductions;
      }
      if (!std::ranges::includes(refinements().reused, tally_.lessons.noticed_frees))
        tally_.cuts.noted.insert("malloc did not hand out each freed address that the program could notice");
      if (options_.shard || must_end() || executions_left() == 0) return;
      if (deepening.go_deeper(found)) continue;
      // Reuse comes last, as it can make a search endless that is a proof of all else.
      adds_reuse = reuse_noticed_frees();
      if (!adds_reuse) return;
    }
  }

  /// Shards do not communicate, so each runs the same short searches to arrive at the same bound and
  /// refinements.
  void agree_with_shards(Deepening& deepening) {
    constexpr std::uint64_t executions = 1000;
    const bool has_limit = deepening.go_to_limit();
    // Forget what this shard's own samples have shown.
    refinements() = {};
    for (bool goes_on = true; goes_on && !must_end();) {
      const PhaseResult trial = run_phase_of(
          {job_, programs_, symbols_, Search::Exhaustive, executions, 0, {}, deepening.bound()}, 1, never);
      refinements() = trial.tally.lessons.premises.refinements;
      tally_.lessons.noticed_frees = trial.tally.lessons.noticed_frees;
      if (reuse_noticed_frees()) continue;
      Deepening deeper = deepening;
      goes_on = !has_limit && !trial.tally.failure && trial.tally.complete > deepening.bound() / 4 &&
                deeper.go_deeper(trial.tally) && (trial.is_finished || deeper.is_last());
      if (goes_on) deepening = deeper;
    }
  }

  Reductions reductions() const {
    Reductions usable = options_.reductions;
    // Shards cannot tell each other where a reduction has failed.
    if (options_.shard) usable.keep({Reduction::Retries});
    // An access that is not seen could depend on an order that is left out.
    if (!blind_spots_.remedies.empty()) usable.remove(weakening_reductions);
    return usable;
  }

  model::Shard shard() const { return options_.shard.value_or(model::Shard()); }
  std::uint32_t workers() const { return worker_count(options_); }

  PhaseResult run_phase_of(Assignment assignment, std::uint32_t count, const GivesUp& gives_up) {
    // Shards must split the same tree but cannot exchange lessons, so they treat every stack as shared.
    if (!options_.shard) assignment.lessons = tally_.lessons;
    assignment.lessons.premises.refinements = refinements();
    for (ThreadId thread = 0; options_.shard && thread < max_threads; ++thread)
      assignment.lessons.shared_stacks.insert(thread);
    const bool is_search = assignment.search == Search::Exhaustive;
    if (is_search) assignment.reductions = reductions();
    assignment.long_events = options_.long_events;
    const bool wants_estimate = is_search && (options_.on_progress || options_.search == Search::Auto);
    for (;;) {
      PhaseResult result = run_phase(assignment, count, wants_estimate, [&](const Progress& progress) {
        show(progress, is_search);
        if (is_overdue()) return Urge::Abandon;
        if (must_hurry(progress)) return Urge::Hurry;
        // The first sample may start over more than once.
        const bool awaits_first =
            options_.has_default_budget && !is_search && sampled_ == 0 && !progress.has_ended_a_run;
        return is_interrupted() || (!awaits_first && (has_spent(1) || gives_up(progress))) ? Urge::Stop
                                                                                           : Urge::GoOn;
      });
      accident_ = result.accident;
      const Premises& learnt = result.tally.lessons.premises;
      const bool starts_again = result.tally.lacks_premises && learnt != assignment.lessons.premises;
      if (result.tally.failure || !accident_.empty() || !starts_again) return result;
      assignment.lessons.premises = learnt;
      assignment.lessons.needs_long_runs = result.tally.lessons.needs_long_runs;
      assignment.lessons.shared_stacks.merge(result.tally.lessons.shared_stacks);
    }
  }

  void show(const Progress& phase, bool is_search) {
    constexpr double period_seconds = 0.2;
    if (!options_.on_progress || elapsed() < shown_at_ + period_seconds) return;
    shown_at_ = elapsed();
    Progress progress{spent_executions_ + phase.executions, shown_at_, phase.seconds_left};
    if (seconds_ && !is_search)
      progress.seconds_left = std::min(*seconds_ - shown_at_, phase.seconds_left.value_or(*seconds_));
    options_.on_progress(progress);
  }

  Clock::time_point start_ = Clock::now();
  const model::Job& job_;
  const CheckOptions& options_;
  model::Symbols& symbols_;
  Programs programs_;
  Unseen blind_spots_ = unseen_in(programs_);
  std::optional<double> seconds_ = options_.seconds;
  Tally tally_;
  std::uint64_t sampled_ = 0;
  std::uint64_t spent_executions_ = 0;
  /// `is_exhausted_`: some search has finished, with `turn_bound_`. `has_given_up_`: the latest has not.
  bool is_exhausted_ = false;
  std::uint32_t turn_bound_ = 0;
  bool has_given_up_ = false;
  double first_round_seconds_ = 0;
  std::string accident_;
  double shown_at_ = 0;
  std::optional<double> interrupted_at_;
  std::optional<double> hurried_at_;
};

/// Fills in the default time budget, and reduces the executions to sample to this shard's share.
CheckOptions with_budget(CheckOptions options) {
  if (options.search == Search::Exhaustive) return options;
  options.has_default_budget = !options.seconds && !options.executions;
  if (options.has_default_budget) options.seconds = default_seconds;
  if (options.shard && options.executions) {
    const auto [index, count] = *options.shard;
    options.executions = *options.executions / count + (index < *options.executions % count ? 1 : 0);
  }
  return options;
}

/// A finding ends its execution and may hide others, so search again with all earlier findings suppressed.
void keep_going(model::Report& report, model::Job job, CheckOptions options, model::Symbols& symbols) {
  constexpr std::size_t most_findings = 100;
  const std::optional<double> budget = options.seconds;
  report.assumptions.emplace_back("A finding may follow from an earlier one, or be hidden by it.");
  for (const model::Report* latest = &report;; latest = &report.further.back()) {
    const model::Suppression rule = suppression_for(*latest->trace);
    if (budget) options.seconds = *budget - report.seconds;
    if (std::ranges::count(job.suppressions, rule) != 0) {
      report.unfinished = "the check cannot get past '" + rule_text(rule) + "'";
    } else if (report.further.size() + 1 == most_findings) {
      report.unfinished = fmt::format("the check stops at {} findings", most_findings);
    } else if (budget && *options.seconds <= 0) {
      report.unfinished = "no time was left to look for more findings";
    }
    if (!report.unfinished.empty()) return;

    job.suppressions.push_back(rule);
    // A suppressed finding ends its execution, so marks behind it may be unreachable.
    options.optional_marks = {"*"};
    model::Report next = Check(job, options, symbols).run();
    report.seconds += next.seconds;
    for (std::size_t index = 0; index < report.suppressions.size(); ++index)
      report.suppressions[index].used |= next.suppressions[index].used;
    add_marks(report.marks, next.marks);
    if (report.coverage && next.coverage) add_coverage(*report.coverage, *next.coverage);
    if (!next.trace) {
      report.unfinished = next.unfinished;
      return;
    }
    report.further.push_back(std::move(next));
  }
}

}  // namespace

std::uint32_t worker_count(const CheckOptions& options) {
  return options.jobs != 0 ? options.jobs : std::min(processor_count(), max_workers);
}

model::Report check(const model::Job& job, const CheckOptions& options, model::Symbols& symbols) {
  meet_host_limits();
  if (options.jobs > max_workers)
    throw std::runtime_error(fmt::format("a check has at most {} jobs", max_workers));
  const CheckOptions budgeted = with_budget(options);
  model::Report report = Check(job, budgeted, symbols).run();
  if (options.keep_going && report.trace) keep_going(report, job, budgeted, symbols);
  return report;
}

}  // namespace shmcheck::sim
