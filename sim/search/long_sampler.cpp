#include "shmcheck/sim/search/long_sampler.hpp"

#include <array>

#include "shmcheck/sim/search/sampler.hpp"

namespace shmcheck::sim {

LongSampler::LongSampler(const model::Job& job, std::uint64_t execution, std::uint32_t event_limit)
    : seed_(job.seed), execution_(execution), event_limit_(event_limit) {}

RunPlan LongSampler::begin_run() {
  graph_.clear();
  random_ = Random(scramble(combine(seed_, execution_)));
  stale_accesses_ = 0;
  // The number of places for a fault is not known, so each order of magnitude gets its executions.
  fault_period_ = 1U << random_.below(24);
  return {.kind = RunPlan::Kind::Long, .event_limit = event_limit_};
}

// Half of the bursts are a few steps long, which finds the bugs. The long ones keep switching cheap.
ThreadId LongSampler::schedule(const Threads& threads) {
  constexpr std::array<std::uint32_t, 4> most_doublings{10, 4, 7, 2};
  const ThreadId bound = threads.bound();
  has_chosen_ |= bound > 1;
  const ThreadId current = threads.current().thread;
  const auto can_run = [&](ThreadId thread) {
    const Readiness readiness = threads.readiness(thread);
    return readiness == Readiness::Ready || readiness == Readiness::Stalled;
  };
  ThreadId next = random_.below(bound);
  ThreadId tries = 0;
  for (; tries < bound && (next == current || !can_run(next)); ++tries)
    next = next + 1 == bound ? 0 : next + 1;
  if (tries == bound && !can_run(next = current)) return none;
  threads.grant_burst(
      random_.below(1U << random_.below(most_doublings[execution_ % most_doublings.size()] + 1)));
  stale_accesses_ = random_.one_in(4) ? 8 : 0;
  return next;
}

Pick LongSampler::pick(const Decision& decision) {
  const Event& event = graph_[decision.event];
  if (is_access(event)) return stale_accesses_ == 0 ? 0 : pick_access(decision);
  if (event.kind != EventKind::Choice || decision.restraint != Restraint::None) return 0;
  has_chosen_ |= decision.question.choices > 1;
  if (decision.question.fault) return pick_fault(decision.question);
  if (event.spurious) return stale_accesses_ != 0 && random_.one_in(4) ? 1 : 0;
  return random_.below(decision.question.choices);
}

// Checking a stale pick costs as much as the events since the write that it misses, so that must be recent.
Pick LongSampler::pick_access(const Decision& decision) {
  constexpr Pick stalest = 4;
  constexpr EventId most_events_since = 128;
  --stale_accesses_;
  const Event& event = graph_[decision.event];
  if (must_be_latest(event) || decision.restraint != Restraint::None || random_.one_in(2)) return 0;
  const std::span<const EventId> writes = graph_.writes_to(event.location);
  Pick limit = 0;
  while (limit < std::min<std::size_t>(stalest, writes.size()) &&
         decision.event - writes[writes.size() - 1 - limit] <= most_events_since)
    ++limit;
  return limit == 0 ? 0 : pick_stale(decision, limit, random_, allowed_);
}

Pick LongSampler::pick_fault(const Question& question) {
  const bool is_restart = question.fault == model::Fault::Restart;
  if (execution_ == 0 || question.choices < 2 || !random_.one_in(is_restart ? 2 : fault_period_)) return 0;
  return 1 + random_.below(question.choices - 1);
}

}  // namespace shmcheck::sim
