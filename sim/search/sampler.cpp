#include "shmcheck/sim/search/sampler.hpp"

#include <algorithm>
#include <bit>

namespace shmcheck::sim {

Sampler::Sampler(const model::Job& job, model::Search search)
    : seed_(job.seed), ranks_(rank_count(job)), max_faults_(job.faults.empty() ? 0 : job.max_faults) {
  using enum model::Search;
  constexpr std::pair<model::Search, std::unique_ptr<Schedule> (*)()> makers[] = {
      {Pct, make_pct_schedule},
      {Places, make_places_schedule},
      {Random, make_random_schedule},
      {Pos, make_pos_schedule}};
  for (const auto& [name, make_schedule] : makers) {
    if (search == name || search == Portfolio) schedules_.push_back(make_schedule());
  }
}

void Sampler::begin(std::uint64_t execution, std::uint32_t event_limit) {
  event_limit_ = event_limit;
  if (is_measuring_) measured_ = counts_;
  is_measuring_ = execution == 0;
  if (is_measuring_) measured_ = {};
  execution_ = execution;
  start_over();
}

void Sampler::start_over() {
  counts_ = {};
  graph_.truncate(std::min(graph_.size(), ranks_));
  random_ = Random(scramble(combine(seed_, execution_)));
  constexpr std::array<std::uint32_t, 4> stale_periods{0, 16, 4, 2};
  stale_period_ = stale_periods[execution_ % stale_periods.size()];
  // Skipped turns meet no faults, so the measuring execution, and one in eight others, unroll their loops.
  constexpr std::uint32_t most_unrolled_turns = 64;
  unrolled_turns_ = max_faults_ != 0 && (is_measuring_ || random_.one_in(8)) ? most_unrolled_turns : 0;
  plan_faults();
  schedule_ = schedules_[execution_ / stale_periods.size() % schedules_.size()].get();
  schedule_->plan(random_, {std::max(measured_.steps, 1U), stretch()});
}

// Each kind of fault gets the same share of executions, however few places it has.
void Sampler::plan_faults() {
  faults_.clear();
  std::array<std::size_t, fault_kinds> kinds{};
  std::size_t count = 0;
  for (std::size_t kind = 0; kind < fault_kinds; ++kind) {
    if (measured_.fault_points[kind] != 0) kinds[count++] = kind;
  }
  if (count == 0 || max_faults_ == 0 || random_.one_in(8)) return;
  constexpr std::uint32_t most_planned = 64;
  for (std::uint32_t left = 1 + random_.below(std::min(max_faults_, most_planned)); left > 0; --left) {
    const std::size_t kind = kinds[random_.below(count)];
    // Add a margin: other executions may be longer than the measured one.
    const std::uint32_t points = measured_.fault_points[kind];
    faults_.push_back({kind, random_.below(points + points / 4 + 1)});
  }
}

// No rank sees another before its second event, so all executions begin alike and can share a checkpoint.
ThreadId Sampler::schedule(const Threads& threads) {
  if (graph_.size() < ranks_) return graph_.size();
  const Threads::Current current = counts_.steps == 0 ? Threads::Current{} : threads.current();
  if (current.is_inside_call) return current.thread;
  if (!current.can_run && threads.next_to_run(0) == none) return none;
  return schedule_->choose(random_, threads, current, counts_.steps++);
}

Pick Sampler::pick(const Decision& decision) {
  const Event& event = graph_[decision.event];
  if (event.freezes || decision.restraint != Restraint::None) return 0;
  if (is_access(event)) return pick_access(decision);
  if (decision.question.fault) return pick_fault(decision);
  if (event.spurious) return stale_period_ != 0 && random_.one_in(2 * stale_period_) ? 1 : 0;
  if (event.kind == EventKind::Choice) return random_.below(decision.question.choices);
  return event.kind == EventKind::Loop ? pick_plan(decision) : 0;
}

std::uint32_t Sampler::stretch() const {
  return 1U << std::countr_zero(scramble(combine(~seed_, execution_)) | (is_measuring_ ? 1 : 1U << 16));
}

RunPlan Sampler::begin_run() {
  constexpr std::uint64_t calls_per_execution = 64;
  const std::uint64_t calls =
      std::clamp<std::uint64_t>(execution_ * calls_per_execution, RunPlan::least_look_ahead_limit, 1U << 30);
  return {.kind = RunPlan::Kind::Sample,
          .may_teach = is_measuring_,
          .unchanged = graph_.size(),
          .most_unchanged = ranks_,
          .look_ahead_limit = static_cast<std::uint32_t>(std::bit_floor(calls)),
          .event_limit = event_limit_};
}

Pick Sampler::pick_plan(const Decision& decision) {
  const Question& question = decision.question;
  if (question.turns == none) return LoopPlan::Probe;
  // A dry run makes the execution start over, which only a long loop is worth.
  constexpr std::uint32_t turns_before_dry_run = 512;
  if (question.works)
    return question.turns >= turns_before_dry_run ? Pick{LoopPlan::Probe}
                                                  : LoopPlan::Skip + 2 * question.turns;
  if (unrolled_turns_ > 0) {
    --unrolled_turns_;
    return LoopPlan::Skip;
  }
  // A probe costs as much as many whole executions.
  if (random_.one_in(32)) return LoopPlan::Probe;
  return random_.one_in(3) ? LoopPlan::Skip : LoopPlan::Yield;
}

// An RMW that read an older write might find no place for its own write in coherence order.
bool must_be_latest(const Event& access) {
  return access.kernel || access.paired_read != none || (access.exclusive && !access.compares);
}

Pick pick_stale(const Decision& decision, Pick stalest, Random& random, std::vector<Pick>& allowed) {
  const Graph& graph = decision.graph;
  const Event& event = graph[decision.event];
  const model::Position last = graph.last_position(event.location);
  decision.allowed(allowed, stalest);
  const Pick pick = allowed[random.below(allowed.size())];
  return event.compares && is_expected(event, graph.value_at(event.location, last - pick)) ? 0 : pick;
}

Pick Sampler::pick_access(const Decision& decision) {
  const Event& event = graph_[decision.event];
  if (must_be_latest(event) || graph_.last_position(event.location) == 0 || stale_period_ == 0 ||
      !random_.one_in(stale_period_))
    return 0;
  constexpr Pick stalest = 8;
  return pick_stale(decision, stalest, random_, allowed_);
}

Pick Sampler::pick_fault(const Decision& decision) {
  const auto kind = static_cast<std::size_t>(*decision.question.fault);
  const std::uint32_t point = counts_.fault_points[kind]++;
  if (decision.question.choices < 2 || is_measuring_) return 0;
  // If the measured execution had no point for this kind of fault, none was planned: toss a coin.
  const bool strikes = measured_.fault_points[kind] == 0
                           ? random_.one_in(2)
                           : std::ranges::any_of(faults_, [&](const PlannedFault& fault) {
                               return fault.kind == kind && fault.point == point;
                             });
  return strikes ? 1 + random_.below(decision.question.choices - 1) : 0;
}

}  // namespace shmcheck::sim
