#include "shmcheck/sim/engine/dry_run.hpp"

#include "shmcheck/sim/engine/scheduler.hpp"
#include "shmcheck/sim/engine/signals.hpp"

namespace shmcheck::sim {
namespace {

std::uint64_t allocated_bytes() { return engine().arena.used_bytes() + engine().private_bytes; }

}  // namespace

std::uint32_t full_patience() {
  constexpr std::uint64_t calls_per_ms = 10'000;
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>(engine().job.limits.silence_ms * calls_per_ms, 1U << 30));
}

std::uint32_t patience() { return std::min(engine().strategy->patience(), full_patience()); }

void begin_look_ahead(std::uint32_t limit) {
  engine().look_ahead = {limit, 0, allocated_bytes(), processor_ms()};
  // Its state is not one to come back to.
  engine().last_checkpoint = 0;
}

// Memory and time end it only for turns that allocate or compute much.
bool has_looked_far_enough() {
  constexpr std::uint32_t fewest_calls_per_ms = 2'500;
  constexpr std::uint32_t timer_error_ms = 40;
  LookAhead& look = engine().look_ahead;
  const std::uint32_t most_ms = std::min(look.limit / fewest_calls_per_ms, engine().job.limits.silence_ms);
  return ++look.calls >= look.limit || allocated_bytes() > look.start_bytes + look.limit + layout::mib ||
         processor_ms() - look.start_ms > most_ms + timer_error_ms;
}

Thread& begin_dry_run_of_all(std::uint32_t limit) {
  Engine& state = engine();
  state.is_dry_run_of_all = true;
  begin_look_ahead(limit);
  for (ThreadId id = 0; id < state.thread_bound; ++id) {
    if (!is_live(state.thread(id))) continue;
    state.checkpoints.before_change(state.thread(id));
    state.thread(id).loops.join_dry_run();
  }
  return next_in_dry_run();
}

void end_dry_run_of_all(bool some_loop_ends) {
  Engine& state = engine();
  state.some_loop_ends = some_loop_ends;
  if (!some_loop_ends) state.endless_at = state.graph->size();
  revise(state.graph->size() - 1);
}

Thread& next_in_dry_run() {
  Engine& state = engine();
  const bool is_alone = !state.is_dry_run_of_all;
  if (!is_alone && has_looked_far_enough()) end_dry_run_of_all(false);
  const std::uint64_t draw = scramble(state.look_ahead.calls);
  for (ThreadId step = 0; step < state.thread_bound; ++step) {
    Thread& thread =
        is_alone ? running() : state.thread(static_cast<ThreadId>((draw + step) % state.thread_bound));
    if (!is_live(thread) || thread.status == Status::Dormant) continue;
    const bool is_asleep = thread.status == Status::Sleeping && thread.wait.cell->latest == model::none;
    const bool may_expire = thread.wait.is_periodic && (is_asleep || thread.status == Status::Waiting);
    if (may_expire && (is_alone || is_asleep || draw >> 63 != 0)) thread.wake = Wake::Deadline;
    if (!is_asleep || may_expire) return thread;
  }
  end_dry_run_of_all(false);
}

}  // namespace shmcheck::sim
