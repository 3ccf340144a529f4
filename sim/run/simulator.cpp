#include "shmcheck/sim/run/simulator.hpp"

#include "shmcheck/model/graph/linearise.hpp"
#include "shmcheck/model/graph/load_buffering.hpp"
#include "shmcheck/model/graph/word_parts.hpp"
#include "shmcheck/sim/run/core/address_reuse.hpp"
#include "shmcheck/sim/run/core/descriptor_numbers.hpp"
#include "shmcheck/sim/run/core/host_signals.hpp"
#include "shmcheck/sim/run/core/reductions.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/recording/event_limit.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"
#include "shmcheck/sim/run/scripted.hpp"
#include "shmcheck/sim/run/waiting/dry_run.hpp"

namespace shmcheck::sim {
namespace {

/// The programs that the job has executed, other than its own.
Programs other_programs(const Engine& state) {
  Programs others;
  for (const auto& [path, program] : state.executed_programs)
    if (program && std::ranges::count(state.programs, program) == 0) others.push_back(program);
  return others;
}

void start_ranks(Strategy& strategy, Recorder* recorder) {
  Engine& state = engine();
  state.strategy = &strategy;
  state.graph = &strategy.graph();
  state.is_search = state.plan.kind == RunPlan::Kind::Search;
  state.is_scripted = state.plan.kind == RunPlan::Kind::Script;
  state.last_checkpoint = state.optimisations.checkpoints ? state.plan.most_unchanged : 0;
  state.is_long = state.plan.kind == RunPlan::Kind::Long;
  state.recorder = state.is_long ? nullptr : recorder;
  if (state.is_long) begin_long_run(recorder);
  const Premises& premises = state.lessons.premises;
  state.sites.are_followed =
      state.job.memory_model == model::MemoryModel::X86 || premises.mixes_sizes ||
      !premises.refinements.word_sizes.empty() ||
      std::ranges::count(state.job.suppressions, model::BugKind::DataRace, &model::Suppression::kind) != 0;
  state.has_signals = interruptions().has_signals();
  state.has_interruptions =
      state.has_signals || interruptions().pauses_threads || interruptions().cancels_threads;
  state.checks_slowly = state.is_scripted || state.has_interruptions;
  begin_reductions();
  const std::uint32_t ranks = rank_count(state.job);
  for (std::uint32_t rank = 0; rank < ranks; ++rank) create_rank(rank);
}

std::optional<model::LoadBufferingRace> load_buffering_race() {
  for (const ThreadId thread : engine().threads_with_late_loads) {
    if (const auto race = find_load_buffering_race(*engine().graph, thread)) return race;
  }
  return std::nullopt;
}

}  // namespace

Simulator::Simulator(const model::Job& job, Programs programs, const Models& models, model::Symbols* symbols)
    : engine_(new (engine_storage.data()) Engine(job, std::move(programs), models, thread_entry),
              [](Engine* made) { made->~Engine(); }),
      limits_(job.limits) {
  for (const model::Fault fault : job.faults) {
    engine_->enabled_faults |= 1U << static_cast<unsigned>(fault);
    if (fault == model::Fault::Restart)
      engine_->enabled_faults |= 1U << static_cast<unsigned>(model::Fault::Crash);
  }
  engine_->observes_reaping = std::ranges::any_of(engine_->programs, &Program::can_observe_reaping);
  engine_->symbols = symbols;
  engine_->lessons.premises.refinements = job.refinements;
  host_signals_ = std::make_unique<HostSignals>();
}

Simulator::~Simulator() = default;

Outcome Simulator::run(Strategy& strategy) {
  const Outcome outcome = run(strategy, nullptr);
  if (outcome != Outcome::Finding || engine_->reductions.used.empty()) return outcome;
  return confirm([&](Outcome real) { return real == Outcome::Finding; }) ? outcome : Outcome::Inconsistent;
}

// A reduction may show what the program cannot do, so the execution is run again without any.
bool Simulator::confirm(FunctionRef<bool(Outcome)> is_shown) {
  const ReductionLimits suspected = suspected_limits();
  confirmed_script_ = script();
  engine_->strategy = nullptr;
  confirmation_ = std::make_unique<Scripted>(confirmed_script_, Scripted::Origin::Execution);
  if (is_shown(run(*confirmation_, nullptr))) return true;
  engine_->missed_premises().reduction_limits.add(suspected);
  return false;
}

Outcome Simulator::run(Strategy& strategy, Recorder* recorder) {
  Engine& state = *engine_;
  const RunPlan plan = strategy.begin_run();
  if (plan.is_blocked) return Outcome::Blocked;
  state.plan = plan;
  EventId unchanged = state.strategy == &strategy ? plan.unchanged : 0;
  if (plan.event_limit != none) state.event_bound = 0;
  if (plan.kind == RunPlan::Kind::Long) state.unset.follows_next = false;
  state.some_loop_ends = false;
  effort_ = 0;
  state.dry_run_at = none;
  for (std::uint64_t repeated_effort = 0;;) {
    const bool resumes = state.checkpoints.go_back(unchanged);
    if (!resumes) start_ranks(strategy, recorder);
    state.unreplayed = state.graph->size() - state.events_run;
    state.replay_goals.clear();
    if (state.notes.size() < state.graph->size()) state.notes.resize(state.graph->size());
    ++state.progress;
    run_threads(resumes ? running() : state.thread(0));
    effort_ += state.effort + state.graph->size();
    most_events_ = std::max(most_events_, state.events_run);
    if (state.outcome != Outcome::Revised || state.reductions.is_void) break;
    unchanged = state.revised_from;
    // Each look-ahead costs a run from the start, which a long run is spared.
    constexpr std::uint64_t most_repeated_effort = 1 << 23;
    constexpr std::uint64_t effort_per_event = 8;
    LookAhead& look = state.look_ahead;
    repeated_effort += std::exchange(look.start_effort, 0) + effort_per_event * state.graph->size();
    // One without a plan decides a hang, and comes only once.
    if (look.plan != none || !state.is_joint_dry_run) repeated_effort += std::exchange(look.calls, 0) / 4;
    if (state.plan.event_limit != none && repeated_effort > most_repeated_effort) {
      state.outcome = Outcome::TooLong;
      break;
    }
  }
  if (state.is_long) {
    state.long_run.ending.events = state.events_run;
    state.long_run.recorder = nullptr;
  }
  if (!state.is_scripted) judge_descriptor_numbers();
  judge_reductions();
  state.used_reductions.add(state.reductions.used);
  if (state.lacks_refinement) return state.outcome = Outcome::Inconsistent;
  judge_watched_turns();
  judge_frees();
  if (!state.lines.unmet.empty()) judge_line_visits();
  if (state.is_search && state.job.memory_model == model::MemoryModel::Rc11 &&
      may_overtake_a_part(*state.graph))
    note_cut(Cut::Parts);
  if (!state.is_search && plan.may_teach) state.loop_contexts = state.next_loop_contexts;
  if (state.outcome == Outcome::Finding && state.has_passed_endless_loop &&
      look_ahead_limit() < full_look_ahead_limit())
    state.missed_premises().looks_fully_ahead = true;
  return state.outcome;
}

// Three runs: the first does the look-aheads; the survey and the recording omit turns that confirm a hang.
model::Trace Simulator::record(const model::Script& choices, std::optional<model::BugKind> expected,
                               model::Symbols& symbols, bool trap_at_failure) {
  Engine& state = *engine_;
  set_short_look_ahead(expected == model::BugKind::Hang);
  Scripted first(choices, Scripted::Origin::Execution);
  const bool hangs = run(first) == Outcome::Finding && state.finding.kind == model::BugKind::Hang;
  const model::Script taken = script();
  const model::Script shown = script(hangs ? state.confirming_from : none);

  state.trusts_script = true;
  Recorder recorder(symbols);
  Scripted survey(shown, Scripted::Origin::Execution);
  run(survey, &recorder);
  set_short_look_ahead(false);
  recorder.end_survey();

  Scripted strategy(shown, Scripted::Origin::Execution);
  state.trap_at_failure = trap_at_failure;
  const Outcome outcome = run(strategy, &recorder);
  state.trap_at_failure = state.trusts_script = false;
  model::Trace trace = trace_of_run(outcome, recorder);
  trace.choices = taken;
  return trace;
}

model::Trace Simulator::record_long(Strategy& strategy, LongEnding ending, model::Symbols& symbols,
                                    bool trap_at_failure) {
  Recorder recorder(symbols);
  recorder.skip_survey();
  if (ending.earlier_access) recorder.note_race(ending.earlier_access->word);
  engine_->long_run.ending = ending;
  engine_->trap_at_failure = trap_at_failure;
  const Outcome outcome = run(strategy, &recorder);
  engine_->trap_at_failure = false;
  return trace_of_run(outcome, recorder);
}

model::Trace Simulator::trace_of_run(Outcome outcome, Recorder& recorder) const {
  model::Trace trace;
  trace.job = engine_->job;
  trace.job.limits = limits_;
  trace.job.refinements = engine_->lessons.premises.refinements;
  for (const auto& program : engine_->programs) trace.build_ids.push_back(program->build_id);
  if (outcome == Outcome::Finding) trace.finding = engine_->finding;
  recorder.move_into(trace);
  return trace;
}

bool Simulator::is_at_event_limit() const { return events_left() == 0; }

bool Simulator::is_worth_a_long_run() const {
  return engine_->outcome == Outcome::TooLong && engine_->plan.event_limit != none && !has_missed_premises();
}

LongEnding Simulator::long_ending() const { return engine_->long_run.ending; }

std::array<model::Site, 2> Simulator::locate_load_buffering_race(const model::Script& script,
                                                                 model::Symbols& symbols) {
  Recorder recorder(symbols);
  recorder.end_survey();
  Scripted strategy(script, Scripted::Origin::Execution);
  run(strategy, &recorder);
  const auto site_of = [&](EventId event) {
    const model::Step* step = recorder.step(recorder.step_of_event(event));
    return step == nullptr ? model::Site() : step->site;
  };
  const auto [read, write] = load_buffering_race().value_or(model::LoadBufferingRace{none, none});
  return {site_of(read), site_of(write)};
}

bool Simulator::has_load_buffering_race() {
  const auto has_race = [](Outcome /*outcome*/) { return load_buffering_race().has_value(); };
  return has_race({}) && (engine_->reductions.used.empty() || confirm(has_race));
}

void Simulator::abandon_runs_when(std::function<bool()> is_time_up) {
  engine_->is_time_up = std::move(is_time_up);
}

const model::Finding& Simulator::finding() const { return engine_->finding; }

model::Script Simulator::script(EventId end) const {
  model::Prefix cut(std::max(engine_->thread_bound, engine_->graph->thread_bound()));
  for (ThreadId id = 0; id < engine_->thread_bound; ++id) {
    const model::Events events = engine_->graph->events_of(id);
    const auto before_end =
        static_cast<std::uint32_t>(std::ranges::lower_bound(events, end) - events.begin());
    cut[id] = std::min({engine_->thread(id).executed, engine_->thread(id).open_update, before_end});
  }
  return linearise(*engine_->graph, cut);
}

void Simulator::set_short_look_ahead(bool is_short) {
  constexpr std::uint32_t short_silence_ms = 120;
  engine_->job.limits.silence_ms =
      is_short ? std::min(short_silence_ms, limits_.silence_ms) : limits_.silence_ms;
}

void Simulator::set_impatient(bool is_impatient) { engine_->is_impatient = is_impatient; }

const Premises& Simulator::missed_premises() const { return engine_->missed_premises(); }

bool Simulator::has_missed_premises() const { return engine_->missed && *engine_->missed != Premises(); }

bool Simulator::adopt_missed_premises() {
  const Premises missed = std::exchange(engine_->missed, {}).value_or(Premises());
  engine_->lessons.premises.add(missed);
  engine_->strategy = nullptr;
  engine_->checked_inputs.clear();
  engine_->used_reductions = {};
  return missed != Premises();
}

Reductions Simulator::used_reductions() const { return engine_->used_reductions; }

Lessons& Simulator::lessons() { return engine_->lessons; }

const std::set<std::uint32_t>& Simulator::trusted_stacks() const { return engine_->trusted_stacks; }

bool Simulator::was_spurious() const { return engine_->was_spurious; }

Cuts Simulator::take_cuts() { return sim::take_cuts(); }

std::vector<std::string> Simulator::assumptions() const {
  return {engine_->assumptions.begin(), engine_->assumptions.end()};
}

Unseen Simulator::unseen_in_executed_programs() const { return unseen_in(other_programs(*engine_)); }

const std::set<std::uint32_t>& Simulator::race_rules() const { return engine_->sites.used_suppressions; }
const std::set<std::uint64_t>& Simulator::racing_words() const { return engine_->sites.racing_words; }

const model::Coverage& Simulator::coverage() const { return engine_->lines.coverage; }
const std::set<model::OrderSite>& Simulator::order_sites() const { return engine_->lines.order_sites; }

std::vector<model::FaultSite> Simulator::fault_sites() const {
  std::vector<model::FaultSite> sites;
  sites.reserve(engine_->fault_sites.size());
  for (const auto& [key, site] : engine_->fault_sites) sites.push_back(site);
  return sites;
}

}  // namespace shmcheck::sim
