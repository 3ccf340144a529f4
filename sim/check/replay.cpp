// Replays a trace, and checks that the new execution matches it.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <tuple>

#include "shmcheck/sim/check/all_models.hpp"
#include "shmcheck/sim/check/assumptions.hpp"
#include "shmcheck/sim/check/check.hpp"
#include "shmcheck/sim/check/long_trace.hpp"
#include "shmcheck/sim/run/scripted.hpp"
#include "shmcheck/sim/run/simulator.hpp"
#include "shmcheck/sim/space/host_limits.hpp"
#include "shmcheck/sim/space/layout.hpp"

namespace shmcheck::sim {
namespace {

/// The fields that a replay must repeat. Others depend on the source files, or on how far a loop was run.
auto substance(const model::Step& step) {
  return std::tie(step.lane, step.kind, step.operation, step.read, step.written);
}

std::optional<model::BugKind> kind_of(const model::Trace& trace) {
  return trace.finding ? std::optional(trace.finding->kind) : std::nullopt;
}

void require_same(const model::Trace& recorded, const model::Trace& repeated) {
  const auto is_plain = [](const model::Step& step) {
    return step.kind == model::StepKind::PlainRead || step.kind == model::StepKind::PlainWrite;
  };
  // In a hang, a timer may have stopped the thread, so its plain accesses depend on the machine's speed.
  const auto is_comparable = [&](const model::Step& step) {
    return !is_plain(step) || kind_of(recorded) != model::BugKind::Hang;
  };
  auto old_step = recorded.steps.begin();
  auto new_step = repeated.steps.begin();
  for (; !recorded.steps.empty(); ++old_step, ++new_step) {
    old_step = std::find_if(old_step, recorded.steps.end(), is_comparable);
    new_step = std::find_if(new_step, repeated.steps.end(), is_comparable);
    // Which plain accesses are worth a step is the recorder's choice, and an older one kept fewer.
    while (new_step != repeated.steps.end() && is_plain(*new_step) &&
           (old_step == recorded.steps.end() || substance(*old_step) != substance(*new_step)))
      ++new_step;
    if (old_step == recorded.steps.end() && new_step == repeated.steps.end()) break;
    if (old_step == recorded.steps.end() || new_step == repeated.steps.end() ||
        substance(*old_step) != substance(*new_step)) {
      throw std::runtime_error(fmt::format("the execution diverges from the trace at step {}",
                                           old_step - recorded.steps.begin() + 1));
    }
  }
  if (kind_of(recorded) != kind_of(repeated))
    throw std::runtime_error("the execution does not end as the trace does");
}

model::Report report_of_run(model::Trace trace, const Simulator& simulator) {
  const std::vector<std::string> met = simulator.assumptions();
  model::Summary summary{.executions = 1, .assumptions = assumptions_of(trace.job, {met.begin(), met.end()})};
  return report_of(std::move(summary), std::move(trace));
}

/// Whether the graph has events that trace version 1 lacks or puts elsewhere.
bool has_newer_events(const model::Graph& graph, const model::Job& job) {
  for (model::EventId id = 0; id < graph.size(); ++id) {
    const model::Event& event = graph[id];
    if (event.clock || event.spurious || event.slept_ms != 0 || event.kind == model::EventKind::Loop)
      return true;
  }
  return std::ranges::count(job.faults, model::Fault::Timeouts) != 0;
}

/// Upgrades a version 1 trace. If its choices miss its finding, a short search looks for one of that kind.
model::Trace migrate(model::Trace trace, const model::Job& job, model::Symbols& symbols) {
  bool is_exact = true;
  bool is_found = false;
  {
    Simulator simulator(job, read_programs(job), models_for(job), &symbols);
    Scripted strategy(trace.choices, Scripted::Origin::Version1);
    is_found = simulator.run(strategy) == Outcome::Finding && kind_of(trace) == simulator.finding().kind;
    is_exact = !has_newer_events(strategy.graph(), job) && simulator.missed_premises() == Premises();
    if (!is_exact || is_found) trace.choices = simulator.script();
  }
  trace.version = model::trace_version;
  if (is_exact) return trace;
  if (!is_found && trace.finding) {
    constexpr std::uint64_t executions = 20'000;
    const model::Report searched = check(job, {.executions = executions, .jobs = 1}, symbols);
    if (searched.trace && kind_of(*searched.trace) == kind_of(trace)) {
      trace.choices = searched.trace->choices;
      trace.job.refinements = searched.trace->job.refinements;
    }
  }
  // The recorded steps cannot match the upgraded execution, so they are not compared.
  trace.steps.clear();
  return trace;
}

/// Runs another build of the programs, as a regression test: the trace only guides the schedule.
model::Report follow(const model::Trace& trace, const model::Job& job, const ReplayOptions& options,
                     model::Symbols& symbols) {
  Simulator simulator(job, read_programs(job), models_for(job), &symbols);
  std::optional<Scripted> strategy;
  Outcome outcome{};
  do outcome = simulator.run(strategy.emplace(trace.choices, Scripted::Origin::Other));
  while (simulator.adopt_missed_premises());
  const model::Script taken = simulator.script();
  std::optional<model::BugKind> kind;
  if (outcome == Outcome::Finding) kind = simulator.finding().kind;

  model::Report report =
      report_of_run(simulator.record(taken, kind, symbols, options.trap_at_failure), simulator);
  if (outcome != Outcome::Complete && !report.trace->finding)
    report.unfinished = "the execution did not run to its end";
  report.assumptions.push_back(fmt::format(
      "Only one execution was explored; it took the first {} of the trace's {} choices.",
      std::ranges::mismatch(trace.choices, taken).in1 - trace.choices.begin(), trace.choices.size()));
  return report;
}

/// Another build gets the same random numbers, which need not make the same execution of it.
model::Report draw_again(const model::Trace& trace, const model::Job& job, const ReplayOptions& options,
                         model::Symbols& symbols) {
  Simulator simulator(job, read_programs(job), models_for(job), &symbols);
  const LongExecution execution = find_ending(simulator, job, *trace.long_execution);
  model::Trace repeated = record_long(simulator, job, execution, symbols, options.trap_at_failure);
  if (options.programs.empty()) require_same(trace, repeated);
  model::Report report = report_of_run(std::move(repeated), simulator);
  if (!options.programs.empty())
    report.assumptions.emplace_back("Only one execution was explored; it was drawn with the trace's seed.");
  return report;
}

/// The trace's job, with `options.programs` put in. Without those, the builds must be the trace's.
model::Job job_for(const model::Trace& trace, const ReplayOptions& options) {
  model::Job job = trace.job;
  if (options.programs.empty()) {
    const std::vector<std::string> ids = build_ids(job);
    for (std::size_t index = 0; index < ids.size(); ++index) {
      if (index < trace.build_ids.size() && ids[index] == trace.build_ids[index]) continue;
      throw std::runtime_error(
          job.commands[index].program +
          " has been rebuilt since the trace was made; check it again, or name it with --program");
    }
  } else if (options.programs.size() != job.commands.size()) {
    throw std::runtime_error(fmt::format("the trace has {} programs, but --program names {}",
                                         job.commands.size(), options.programs.size()));
  }
  for (std::size_t index = 0; index < options.programs.size(); ++index)
    job.commands[index].program = options.programs[index];
  // Sites hold for one build.
  if (build_ids(job) != trace.build_ids) {
    job.refinements.word_sizes.clear();
    job.changed_orders.reset();
  }
  return job;
}

model::Report repeat(const model::Trace& trace, const ReplayOptions& options, model::Symbols& symbols) {
  Simulator simulator(trace.job, read_programs(trace.job), models_for(trace.job), &symbols);
  model::Trace repeated = simulator.record(trace.choices, kind_of(trace), symbols, options.trap_at_failure);
  require_same(trace, repeated);
  return report_of_run(std::move(repeated), simulator);
}

}  // namespace

model::Report replay(const model::Trace& stored, const ReplayOptions& options, model::Symbols& symbols) {
  meet_host_limits();
  const auto start = std::chrono::steady_clock::now();
  const model::Job job = job_for(stored, options);
  const model::Trace trace = stored.version == model::trace_version ? stored : migrate(stored, job, symbols);
  model::Report report = trace.long_execution       ? draw_again(trace, job, options, symbols)
                         : options.programs.empty() ? repeat(trace, options, symbols)
                                                    : follow(trace, job, options, symbols);
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report;
}

std::vector<std::string> build_ids(const model::Job& job) {
  std::vector<std::string> ids;
  for (const auto& program : read_programs(job)) ids.push_back(program->build_id);
  return ids;
}

std::uint64_t load_bias(std::uint32_t rank) { return layout::address_of(rank, layout::image); }

}  // namespace shmcheck::sim
