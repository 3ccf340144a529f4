// A whole check: its phases, its budget and its verdict.
#include "shmcheck/sim/check.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <chrono>

#include "shmcheck/sim/load/blind_spots.hpp"
#include "shmcheck/sim/search/assumptions.hpp"
#include "shmcheck/sim/search/phase.hpp"
#include "shmcheck/sim/search/shrink.hpp"

namespace shmcheck::sim {
namespace {

using Clock = std::chrono::steady_clock;
using model::Verdict;

std::uint32_t processor_count() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  return std::max(CPU_COUNT(&allowed), 1);
}

class Check {
 public:
  Check(const model::Job& job, const CheckOptions& options, model::Symbols& symbols)
      : job_(job),
        options_(options),
        symbols_(symbols),
        programs_(read_programs(job)),
        seconds_(options.seconds) {
    constexpr double default_seconds = 10;
    if (!options.seconds && !options.executions && options.search != Search::Exhaustive)
      seconds_ = default_seconds;
    if (options.jobs > max_workers)
      throw std::runtime_error(fmt::format("a check has at most {} jobs", max_workers));
  }

  model::Report run() {
    if (options_.search == Search::Auto) {
      run_auto();
    } else {
      run_phase_of(options_.search, options_.executions, [](const Progress&) { return false; });
    }
    return conclude();
  }

 private:
  double elapsed() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  bool has_spent(double share) const { return seconds_ && elapsed() >= *seconds_ * share; }
  bool is_interrupted() const { return options_.stop != nullptr && *options_.stop; }
  bool is_decided() const {
    return tally_.failure || is_exhausted_ || !accident_.empty() || is_interrupted() || has_spent(1);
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
      if (!has_spent(0.2)) return false;
      // The estimate is rough, and missing once the search has outgrown it.
      const double available = *seconds_ - elapsed();
      return has_spent(0.7) ? progress.seconds_left.value_or(*seconds_) > available
                            : progress.seconds_left.value_or(0) > 4 * available;
    });
    if (!is_decided() && executions_left() != 0)
      run_phase_of(Search::Pct, executions_left(), [](const Progress&) { return false; });
  }

  void run_phase_of(Search search, std::optional<std::uint64_t> executions,
                    const std::function<bool(const Progress&)>& gives_up) {
    const Assignment assignment{job_, programs_, symbols_, search, executions, sampled_};
    const bool is_search = search == Search::Exhaustive;
    const bool wants_estimate = is_search && (options_.on_progress || options_.search == Search::Auto);
    const std::uint32_t workers =
        options_.jobs != 0 ? options_.jobs : std::min(processor_count(), max_workers);
    const PhaseResult result = run_phase(assignment, workers, wants_estimate, [&](const Progress& progress) {
      show(progress, is_search);
      return is_interrupted() || has_spent(1) || gives_up(progress);
    });

    const std::uint64_t earlier = tally_.complete;
    tally_.add(result.tally);
    accident_ = result.accident;
    is_exhausted_ = is_search && result.is_finished && !result.tally.failure && result.tally.cut == 0 &&
                    result.tally.complete != 0;
    if (is_exhausted_) {
      // The count of a proof is that of its distinct executions.
      tally_.complete = result.tally.complete;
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

  std::string why_unfinished() const {
    if (!accident_.empty()) return accident_;
    if (is_exhausted_) return {};
    if (is_interrupted()) return "the check was interrupted";
    const bool is_search = options_.search == Search::Exhaustive;
    if (tally_.cut != 0 && (is_search || tally_.complete == 0)) {
      return fmt::format("an execution did not end within the limit of {} events", job_.limits.events);
    }
    if (tally_.complete == 0) return "no execution ran to its end";
    return is_search ? "the search did not end within its budget" : "";
  }

  model::Trace explain(const Failure& failure) const {
    Simulator simulator(job_, programs_);
    const model::BugKind kind = failure.finding.kind;
    const model::Script shrunk = shrink(simulator, job_, failure.script, failure.finding, options_.stop);
    model::Trace trace = simulator.record(shrunk, kind, symbols_);
    // Shrinking takes less trouble to rule out a long loop.
    if (!trace.finding && shrunk != failure.script) trace = simulator.record(failure.script, kind, symbols_);
    if (!trace.finding) {
      trace.finding = {model::BugKind::Unsupported, kind == model::BugKind::Unsupported
                                                        ? failure.finding.message
                                                        : "an execution failed (" + failure.finding.message +
                                                              ") but did not fail when it was run again"};
    }
    return trace;
  }

  model::Report conclude() const {
    model::Report report{is_exhausted_ ? Verdict::Verified : Verdict::NoBugFound, tally_.complete,
                         tally_.blocked};
    report.assumptions = assumptions_of(job_, tally_.assumptions);
    add_blind_spots(programs_, report.assumptions);
    report.fault_sites = tally_.fault_sites;
    if (tally_.failure) {
      report.trace = explain(*tally_.failure);
      report.verdict =
          report.trace->finding->kind == model::BugKind::Unsupported ? Verdict::Unsupported : Verdict::Bug;
      ++report.executions;
    } else {
      report.unfinished = why_unfinished();
      if (!is_exhausted_)
        report.assumptions.push_back(
            fmt::format("Only {} executions were explored, with seed {}.", tally_.complete, job_.seed));
      if (tally_.cut != 0) {
        report.assumptions.push_back(
            fmt::format("{} more were cut short at the limit of {} events.", tally_.cut, job_.limits.events));
      }
    }
    report.seconds = elapsed();
    return report;
  }

  Clock::time_point start_ = Clock::now();
  const model::Job& job_;
  const CheckOptions& options_;
  model::Symbols& symbols_;
  Programs programs_;
  std::optional<double> seconds_;
  Tally tally_;
  std::uint64_t sampled_ = 0;
  bool is_exhausted_ = false;
  std::string accident_;
  double shown_at_ = 0;
};

}  // namespace

model::Report check(const model::Job& job, const CheckOptions& options, model::Symbols& symbols) {
  return Check(job, options, symbols).run();
}

}  // namespace shmcheck::sim
