#include "shmcheck/sim/check/conclusion.hpp"

#include <fmt/core.h>

#include "shmcheck/model/records/outside_effects.hpp"
#include "shmcheck/model/records/spelling.hpp"
#include "shmcheck/model/records/suppression.hpp"
#include "shmcheck/model/records/verdict.hpp"
#include "shmcheck/model/text/glob.hpp"
#include "shmcheck/sim/check/all_models.hpp"
#include "shmcheck/sim/check/assumptions.hpp"
#include "shmcheck/sim/check/long_trace.hpp"
#include "shmcheck/sim/check/shrink.hpp"
#include "shmcheck/sim/models/annotations/annotations.hpp"
#include "shmcheck/sim/search/exhaustive.hpp"

namespace shmcheck::sim {
namespace {

model::Trace record_shrunk(Simulator& simulator, const model::Job& job, const Failure& failure,
                           const std::atomic<bool>* stop, model::Symbols& symbols) {
  const model::Script shrunk = shrink(simulator, job, failure.script, failure.finding, stop, symbols);
  model::Trace trace = simulator.record(shrunk, failure.finding.kind, symbols);
  // The shrinker looks less far ahead, so its "hang" may be only a long loop. Then use the original script.
  if (trace.finding || shrunk == failure.script) return trace;
  return simulator.record(failure.script, failure.finding.kind, symbols);
}

model::Trace explain(const model::Job& job, const Programs& programs, const Failure& failure,
                     const std::atomic<bool>* stop, model::Symbols& symbols) {
  Simulator simulator(job, programs, models_for(job), &symbols);
  simulator.lessons().premises.refinements = failure.refinements;
  const model::BugKind kind = failure.finding.kind;
  model::Trace trace = failure.long_execution ? record_long(simulator, job, *failure.long_execution, symbols)
                                              : record_shrunk(simulator, job, failure, stop, symbols);
  if (!trace.finding) {
    trace.finding = {model::BugKind::Unsupported, kind == model::BugKind::Unsupported
                                                      ? failure.finding.message
                                                      : "an execution failed (" + failure.finding.message +
                                                            ") but did not fail when it was run again"};
  }
  return trace;
}

std::vector<model::Mark> marks_of(const Programs& programs, const CheckOptions& options, const Tally& tally) {
  std::set<std::string, std::less<>> declared;
  for (const auto& program : programs) {
    for (const std::string_view name : required_marks(*program)) declared.emplace(name);
  }
  std::set<std::string, std::less<>> names = tally.marks;
  names.insert(declared.begin(), declared.end());
  std::vector<model::Mark> marks;
  for (const std::string& name : names) {
    const bool is_optional = model::fits_any(options.optional_marks, name);
    marks.push_back({name, declared.contains(name) && !is_optional, tally.marks.contains(name)});
  }
  return marks;
}

void add_suppressions(const model::Job& job, const Tally& tally, model::Summary& summary) {
  for (std::uint32_t index = 0; index < job.suppressions.size(); ++index) {
    const std::string rule = rule_text(job.suppressions[index]);
    const bool has_hidden_race = tally.race_rules.contains(index);
    const bool has_ended = tally.ending_rules.contains(index);
    summary.suppressions.push_back({rule, has_hidden_race || has_ended});
    if (has_hidden_race) {
      summary.assumptions.push_back(
          fmt::format("The races of '{}' are no bugs, and their accesses are relaxed atomic ones.", rule));
    }
    if (has_ended) {
      summary.assumptions.push_back(
          fmt::format("Executions end at the findings of '{}'; what lies behind is not explored.", rule));
    }
  }
  if (tally.suppressed != 0 && tally.suppressed == tally.complete)
    summary.assumptions.emplace_back(model::always_ended_sentence);
}

std::string load_buffering_sentence(const model::Job& job, const Programs& programs, const Witness& witness,
                                    model::Symbols& symbols) {
  Simulator simulator(job, programs, models_for(job), &symbols);
  simulator.lessons().premises.refinements = witness.refinements;
  const auto [read, write] = simulator.locate_load_buffering_race(witness.script, symbols);
  const auto at = [](const model::Site& site) {
    return site.file.empty() ? "an unknown line" : location_of(site);
  };
  return fmt::format(
      "With load buffering, as on ARM and POWER, the load at {} might read the store at {}. That is not "
      "explored.",
      at(read), at(write));
}

std::string loop_sentence(std::uint32_t turn_bound) {
  return fmt::format(
      "Peers act in each of a loop's first {} turns. After those it runs on alone, and is taken to wait if "
      "it "
      "does not end within {} calls.",
      turn_bound, Exhaustive::look_ahead_limit_for(turn_bound));
}

std::string reductions_sentence(Reductions used) {
  std::string names;
  for (const Reduction reduction : model::all_reductions) {
    if (used.has(reduction)) names += (names.empty() ? "" : ",") + spelling(reduction);
  }
  return fmt::format("An execution stands for all that are like it under --reductions {}.", names);
}

std::string why_cut_short(const model::Job& job, const CheckOptions& options, const Tally& tally) {
  if (tally.has_long_loop) return "in a loop that is too long to follow to its end";
  return fmt::format("at the limit of {} events",
                     tally.lessons.needs_long_runs ? options.long_events : job.limits.events);
}

std::string why_unfinished(const model::Job& job, const CheckOptions& options, const SearchResult& result) {
  if (!result.accident.empty()) return result.accident;
  const Tally& tally = result.tally;
  const bool is_search = options.search == Search::Exhaustive;
  if (tally.too_long != 0 && (is_search || tally.complete == 0))
    return "an execution was cut short " + why_cut_short(job, options, tally);
  if (tally.abandoned_at != 0 && tally.complete == 0)
    return fmt::format("no execution ended in time; one had made {} event{}", tally.abandoned_at,
                       tally.abandoned_at == 1 ? "" : "s");
  // If every execution is blocked, the search ends without `is_exhausted`, and not for lack of budget.
  const bool may_have_ended = tally.complete == 0 && !options.shard;
  return is_search && !result.is_exhausted && !may_have_ended ? "the search did not end within its budget"
                                                              : "";
}

/// A test may compute for longer than the limit of silence. That is a hang only if it has been seen to end.
bool may_be_only_long(const model::Job& job, const model::Report& report, const Tally& tally) {
  return job.is_in_build && tally.complete == 0 && !report.findings.empty() &&
         report.findings.front().message == model::long_silence_message;
}

model::Report as_too_long(const model::Job& job, model::Summary summary, const model::FindingSummary& hang) {
  summary.unfinished = fmt::format("{} (see --silence-ms)", hang.message);
  for (const std::string& location : std::set(hang.locations.begin(), hang.locations.end()))
    summary.assumptions.push_back(fmt::format("An execution was cut short at {}.", location));
  judge_without_findings(summary, false, std::to_string(job.seed));
  return {std::move(summary)};
}

}  // namespace

model::Report conclude(const model::Job& job, const Programs& programs, const CheckOptions& options,
                       const SearchResult& result, model::Symbols& symbols) {
  const Tally& tally = result.tally;
  model::Summary summary{.executions = tally.complete,
                         .spurious = tally.spurious,
                         .blocked = tally.blocked,
                         .assumptions = assumptions_of(job, tally.assumptions),
                         .fault_sites = tally.fault_sites,
                         .marks = marks_of(programs, options, tally),
                         .coverage = tally.coverage};
  if (job.memory_model == model::MemoryModel::X86) {
    const std::size_t words = tally.racing_words.size();
    summary.assumptions.push_back(
        fmt::format("Races are no bugs: this build has {} racing word{}.", words, words == 1 ? "" : "s"));
  }
  for (const std::string& sentence : result.unseen.assumptions) {
    if (!tally.assumptions.contains(sentence)) summary.assumptions.push_back(sentence);
  }
  add_suppressions(job, tally, summary);
  if (options.shard) {
    summary.shard = {*options.shard, result.is_exhausted,
                     result.is_exhausted ? fmt::format("{:016x}", tally.partition) : ""};
    summary.assumptions.push_back(shard_sentence(*options.shard));
  }
  if (tally.failure) {
    if (!options.explains) {
      ++summary.executions;
      model::Trace bare;
      bare.finding = tally.failure->finding;
      return report_of(std::move(summary), std::move(bare));
    }
    model::Report report = report_of(summary, explain(job, programs, *tally.failure, options.stop, symbols));
    ++report.executions;
    return may_be_only_long(job, report, tally)
               ? as_too_long(job, std::move(summary), report.findings.front())
               : report;
  }

  if (result.is_exhausted) {
    std::ranges::copy(tally.cuts.reasons(), std::back_inserter(summary.cuts));
    std::ranges::copy(result.unseen.remedies, std::back_inserter(summary.cuts));
  }
  if (result.is_exhausted && tally.cuts.longest_loop != 0)
    summary.assumptions.push_back(loop_sentence(result.turn_bound));
  if (tally.longest != 0 && !result.is_exhausted) {
    summary.assumptions.push_back(
        fmt::format("The executions are long, with up to {} events. Their loads miss only recent stores.",
                    tally.longest));
  }
  if (!tally.reductions.empty()) summary.assumptions.push_back(reductions_sentence(tally.reductions));
  if (tally.load_buffering) {
    summary.assumptions.push_back(load_buffering_sentence(job, programs, *tally.load_buffering, symbols));
  } else if (result.is_exhausted && !options.shard && job.memory_model == model::MemoryModel::Rc11) {
    std::ranges::replace(summary.assumptions, rc11_sentence, load_buffering_free_sentence);
  }
  summary.unfinished = why_unfinished(job, options, result);
  judge_without_findings(summary, result.is_exhausted, std::to_string(job.seed));
  if (tally.too_long != 0) {
    summary.assumptions.push_back(
        fmt::format("{} more were cut short {}.", tally.too_long, why_cut_short(job, options, tally)));
  }
  model::Report report{std::move(summary)};
  report.effects = tally.effects;
  return report;
}

}  // namespace shmcheck::sim
