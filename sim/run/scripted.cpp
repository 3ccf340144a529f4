#include "shmcheck/sim/run/scripted.hpp"

namespace shmcheck::sim {
namespace {

bool is_plan(Pick pick) { return pick >= model::plan_bit && pick != model::expiry_pick; }

}  // namespace

ThreadId Scripted::schedule(const Threads& threads) {
  const bool is_quiescent = threads.next_to_run(0) == none;
  // A stalled thread may only be computing, but an edited script may have left it polling.
  constexpr std::uint32_t most_fruitless_resumes = 1 << 14;
  for (; !rest_.empty(); rest_ = rest_.subspan(1)) {
    const auto [thread, pick] = rest_.front();
    const Readiness readiness = thread < threads.bound() ? threads.readiness(thread) : Readiness::Blocked;
    if (pick == model::expiry_pick) {
      if (is_quiescent) return none;
      if (origin_ == Origin::Execution && threads.can_expire(thread)) return thread;
      if (readiness != Readiness::Ready) continue;
    }
    if (pick == LoopPlan::Retry) {
      if (readiness != Readiness::Looping || !is_quiescent) continue;
      threads.retry(thread);
    }
    if (readiness == Readiness::Ready || readiness == Readiness::Looping || readiness == Readiness::Yielding)
      return thread;
    if (readiness == Readiness::Held && origin_ == Origin::Execution) return thread;
    if (is_quiescent) return none;
    if (readiness == Readiness::Stalled && ++fruitless_resumes_ < most_fruitless_resumes) return thread;
  }
  if (is_quiescent) return none;
  constexpr std::uint32_t steps_per_switch = 1000;
  const bool is_due = ++unscripted_steps_ % steps_per_switch == 0;
  ThreadId thread = threads.current().thread;
  if (!is_due && threads.can_run(thread)) return thread;
  do thread = (thread + 1) % threads.bound();
  while (!threads.can_run(thread));
  return thread;
}

bool Scripted::is_next(const Event& event, const Question& question) const {
  if (rest_.empty() || rest_.front().thread != event.thread) return false;
  if (origin_ == Origin::Version1) return !event.clock && !event.spurious && !question.works;
  return event.kind != EventKind::Loop || is_plan(rest_.front().pick);
}

Pick Scripted::pick(const Decision& decision) {
  const Event& event = graph_[decision.event];
  const bool is_loop = event.kind == EventKind::Loop;
  // An edited script may have a plan where the loop needs none.
  while (!is_loop && !rest_.empty() && rest_.front().thread == event.thread && is_plan(rest_.front().pick))
    rest_ = rest_.subspan(1);
  Pick wanted = is_loop && !rest_.empty() ? Pick{LoopPlan::Skip} : 0;
  if (is_next(event, decision.question)) {
    wanted = rest_.front().pick;
    rest_ = rest_.subspan(1);
    fruitless_resumes_ = 0;
  }
  if (event.freezes || wanted == model::expiry_pick || wanted == LoopPlan::Retry) return 0;
  if (is_loop) return wanted == LoopPlan::Endless ? wanted : wanted & ~model::plan_bit;
  decision.allowed(allowed_, wanted);
  return allowed_.empty() ? none : allowed_.back();
}

}  // namespace shmcheck::sim
