#include "shmcheck/sim/engine/scripted.hpp"

namespace shmcheck::sim {

model::ThreadId Scripted::schedule(const Threads& threads) {
  if (threads.next_to_run(0) == model::none) return model::none;
  // A stalled thread may only be computing, but an edited script may have left it polling.
  constexpr std::uint32_t most_fruitless_turns = 1 << 14;
  for (; !rest_.empty(); rest_ = rest_.subspan(1)) {
    const model::ThreadId thread = rest_.front().thread;
    if (thread >= threads.bound()) continue;
    if (threads.can_run(thread)) return thread;
    if (threads.is_stalled(thread) && ++fruitless_turns_ < most_fruitless_turns) return thread;
  }
  constexpr std::uint32_t turns_per_switch = 1000;
  const bool is_due = ++unscripted_turns_ % turns_per_switch == 0;
  model::ThreadId thread = threads.current().thread;
  if (!is_due && threads.can_run(thread)) return thread;
  do thread = (thread + 1) % threads.bound();
  while (!threads.can_run(thread));
  return thread;
}

Pick Scripted::pick(const Decision& decision) {
  const model::Event& event = graph_[decision.event];
  Pick wanted = 0;
  if (!rest_.empty() && rest_.front().thread == event.thread) {
    wanted = rest_.front().pick;
    rest_ = rest_.subspan(1);
    fruitless_turns_ = 0;
  }
  if (event.kind == model::EventKind::Loop) return wanted;
  decision.allowed(allowed_, wanted);
  return allowed_.empty() ? model::none : allowed_.back();
}

}  // namespace shmcheck::sim
