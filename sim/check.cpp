// A whole check: its searches, their phases and the budget.
#include "shmcheck/sim/check.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <chrono>

#include "shmcheck/model/suppression.hpp"
#include "shmcheck/model/verdict.hpp"
#include "shmcheck/sim/search/conclusion.hpp"
#include "shmcheck/sim/search/phase.hpp"

namespace shmcheck::sim {
namespace {

using Clock = std::chrono::steady_clock;

std::uint32_t processor_count() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  return std::max(CPU_COUNT(&allowed), 1);
}

class Check {
 public:
  Check(const model::Job& job, const CheckOptions& options, model::Symbols& symbols)
      : job_(job), options_(options), symbols_(symbols), programs_(read_programs(job)) {}

  model::Report run() {
    if (options_.search == Search::Auto) {
      run_auto();
    } else {
      run_phase_of(options_.search, options_.executions, [](const Progress&) { return false; });
    }
    if (accident_.empty() && !is_exhausted_ && is_interrupted()) accident_ = "the check was interrupted";
    model::Report report = conclude(job_, programs_, options_, {tally_, is_exhausted_, accident_}, symbols_);
    report.seconds = elapsed();
    return report;
  }

 private:
  double elapsed() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  bool has_spent(double share) const { return seconds_ && elapsed() >= *seconds_ * share; }
  bool is_interrupted() const { return options_.stop != nullptr && *options_.stop; }
  bool is_decided() const {
    return tally_.failure || is_exhausted_ || !accident_.empty() || is_interrupted() || has_spent(1);
  }

  /// Whether the executions that are running have had their time to end.
  bool is_overdue() {
    if (is_interrupted() && !interrupted_at_) interrupted_at_ = elapsed();
    if (interrupted_at_ && elapsed() > *interrupted_at_ + 1) return true;
    // A thread that has fallen silent is a hang only after its limit, which is in processor time.
    const double grace_seconds = std::max(10.0, 3 * (job_.limits.silence_ms / 1000.0));
    return seconds_ && elapsed() > *seconds_ + grace_seconds;
  }

  std::optional<std::uint64_t> executions_left() const {
    if (!options_.executions) return std::nullopt;
    return *options_.executions - std::min(*options_.executions, tally_.complete);
  }

  // Sampling finds most bugs at once, wherever in the tree they are; a search goes corner by corner.
  void run_auto() {
    constexpr std::uint64_t brief_sample = 1000;
    run_phase_of(Search::Pct, std::min(brief_sample, options_.executions.value_or(UINT64_MAX) / 10 + 1),
                 [&](const Progress&) { return has_spent(0.1); });
    if (is_decided()) return;
    run_phase_of(Search::Exhaustive, executions_left(), [&](const Progress& progress) {
      if (!has_spent(0.4)) return false;
      // The estimate is rough, and missing once the search has outgrown it.
      const double available = *seconds_ - elapsed();
      return has_spent(0.7) ? progress.seconds_left.value_or(*seconds_) > available
                            : progress.seconds_left.value_or(0) > 4 * available;
    });
    // The search runs events again in other orders, in which a suppressed race can read another value and so
    // lead elsewhere. Sampling never does.
    if (tally_.failure && tally_.failure->finding.kind == model::BugKind::Unsupported &&
        !tally_.excusing_rules.empty())
      tally_.failure.reset();
    if (!is_decided() && executions_left() != 0)
      run_phase_of(Search::Pct, executions_left(), [](const Progress&) { return false; });
  }

  void run_phase_of(Search search, std::optional<std::uint64_t> executions,
                    const std::function<bool(const Progress&)>& gives_up) {
    const Assignment assignment{
        job_, programs_, symbols_, search, executions, sampled_, options_.shard.value_or(model::Shard())};
    const bool is_search = search == Search::Exhaustive;
    const bool wants_estimate = is_search && (options_.on_progress || options_.search == Search::Auto);
    const std::uint32_t workers =
        options_.jobs != 0 ? options_.jobs : std::min(processor_count(), max_workers);
    const PhaseResult result = run_phase(assignment, workers, wants_estimate, [&](const Progress& progress) {
      show(progress, is_search);
      if (is_overdue()) return Urge::Abandon;
      return is_interrupted() || has_spent(1) || gives_up(progress) ? Urge::Stop : Urge::GoOn;
    });

    const std::uint64_t earlier = tally_.complete;
    tally_.add(result.tally);
    accident_ = result.accident;
    is_exhausted_ = is_search && result.is_finished && !result.tally.failure && result.tally.cut == 0 &&
                    (result.tally.complete != 0 || options_.shard);
    if (is_exhausted_) {
      // The count of a proof is that of its distinct executions.
      tally_.complete = result.tally.complete;
      tally_.suppressed = result.tally.suppressed;
      tally_.blocked = result.tally.blocked;
      tally_.cut = 0;
    }
    if (is_search) return;
    // Other workers have gone further, by how much depends on timing.
    if (tally_.failure)
      tally_.complete = earlier + tally_.failure->execution - std::min(sampled_, tally_.failure->execution);
    sampled_ += result.tally.complete + result.tally.blocked + result.tally.cut;
  }

  void show(const Progress& phase, bool is_search) {
    constexpr double period_seconds = 0.2;
    if (!options_.on_progress || elapsed() < shown_at_ + period_seconds) return;
    shown_at_ = elapsed();
    Progress progress{tally_.complete + phase.executions, shown_at_, phase.seconds_left};
    if (seconds_ && !is_search)
      progress.seconds_left = std::min(*seconds_ - shown_at_, phase.seconds_left.value_or(*seconds_));
    options_.on_progress(progress);
  }

  Clock::time_point start_ = Clock::now();
  const model::Job& job_;
  const CheckOptions& options_;
  model::Symbols& symbols_;
  Programs programs_;
  const std::optional<double>& seconds_ = options_.seconds;
  Tally tally_;
  std::uint64_t sampled_ = 0;
  bool is_exhausted_ = false;
  std::string accident_;
  double shown_at_ = 0;
  std::optional<double> interrupted_at_;
};

/// With the default budget, and with a shard's share of the executions to sample.
CheckOptions with_budget(CheckOptions options) {
  constexpr double default_seconds = 10;
  if (options.search == Search::Exhaustive) return options;
  if (!options.seconds && !options.executions) options.seconds = default_seconds;
  if (options.shard && options.executions) {
    const auto [index, count] = *options.shard;
    options.executions = *options.executions / count + (index < *options.executions % count ? 1 : 0);
  }
  return options;
}

/// An execution ends at its finding, and may hide another behind it. So each search starts afresh, and
/// passes over all that the earlier ones found.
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
    // What the earlier findings hide may include marks.
    options.optional_marks = {"*"};
    model::Report next = Check(job, options, symbols).run();
    report.seconds += next.seconds;
    for (std::size_t index = 0; index < report.suppressions.size(); ++index)
      report.suppressions[index].used |= next.suppressions[index].used;
    add_marks(report.marks, next.marks);
    if (!next.trace) {
      report.unfinished = next.unfinished;
      return;
    }
    report.further.push_back(std::move(next));
  }
}

}  // namespace

model::Report check(const model::Job& job, const CheckOptions& options, model::Symbols& symbols) {
  if (options.jobs > max_workers)
    throw std::runtime_error(fmt::format("a check has at most {} jobs", max_workers));
  const CheckOptions budgeted = with_budget(options);
  model::Report report = Check(job, budgeted, symbols).run();
  if (options.keep_going && report.trace) keep_going(report, job, budgeted, symbols);
  return report;
}

}  // namespace shmcheck::sim
