#include "shmcheck/sim/run/waiting/dry_run.hpp"

#include <bit>

#include "shmcheck/sim/run/core/host_signals.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/recording/event_limit.hpp"
#include "shmcheck/sim/run/waiting/closing_loops.hpp"

namespace shmcheck::sim {
namespace {

std::uint64_t allocated_bytes() { return engine().arena.used_bytes() + engine().private_bytes; }

}  // namespace

std::uint32_t full_look_ahead_limit() {
  constexpr std::uint64_t calls_per_ms = 10'000;
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>(engine().job.limits.silence_ms * calls_per_ms, 1U << 30));
}

std::uint32_t look_ahead_limit() {
  return std::min(engine().lessons.premises.looks_fully_ahead ? UINT32_MAX : engine().plan.look_ahead_limit,
                  full_look_ahead_limit());
}

void begin_look_ahead(std::uint32_t limit) {
  engine().look_ahead = {limit, 0, allocated_bytes(), processor_ms(), engine().effort};
  engine().closing_loops.calls_left = 0;
  // Take no more checkpoints: the look-ahead's state is not one to come back to.
  engine().last_checkpoint = 0;
}

// The memory and time limits matter only for turns that allocate or compute much. Memory never causes a hang.
static bool has_reached_limit() {
  constexpr std::uint32_t fewest_calls_per_ms = 2'500;
  constexpr std::uint32_t timer_error_ms = 40;
  constexpr std::uint64_t most_bytes = 4 * layout::gib;
  LookAhead& look = engine().look_ahead;
  const std::uint32_t most_ms = std::min(look.limit / fewest_calls_per_ms, engine().job.limits.silence_ms);
  if (std::has_single_bit(++look.calls) && look.calls <= look.limit / 2) {
    look.halfway_slept_ns = running().slept_ns;
    look.halfway_calls = look.calls;
  }
  const std::uint64_t bytes = allocated_bytes() - std::min(look.start_bytes, allocated_bytes());
  const bool is_final = look.limit == full_look_ahead_limit();
  if (is_final && bytes > most_bytes) {
    engine().finding = {.kind = model::BugKind::Unsupported,
                        .message = "a loop that allocates more than 4 GiB without waiting is not modelled"};
    end_execution(Outcome::Finding);
  }
  return look.calls >= look.limit || (!is_final && bytes > look.limit + layout::mib) ||
         processor_ms() - look.start_ms > most_ms + timer_error_ms;
}

static bool decides_hang() {
  const LookAhead& look = engine().look_ahead;
  return engine().is_joint_dry_run && look.plan == none && look.limit == full_look_ahead_limit();
}

/// After the limit, the loops are followed for a while. Returns whether that is over.
static bool has_followed_far_enough() {
  Engine& state = engine();
  ++state.look_ahead.calls;
  // A thread that waits within a call makes no new one, perhaps for ever.
  if (running().status == Status::Waiting && state.closing_loops.is_following())
    --state.closing_loops.calls_left;
  if (state.closing_loops.is_following()) return false;
  if (decides_hang() && loop_closes_in()) cut_short(Outcome::TooLong, running());
  state.look_ahead.is_past_limit = !std::exchange(state.look_ahead.is_first_glance, false);
  return state.look_ahead.is_past_limit;
}

bool has_looked_far_enough() {
  Engine& state = engine();
  LookAhead& look = state.look_ahead;
  if (look.is_past_limit) return has_followed_far_enough();
  const bool has_reached = has_reached_limit();
  constexpr std::uint32_t calls_before_glance = 1024;
  // A first sample that is only long should give way to a long run at once.
  look.is_first_glance =
      !has_reached && look.calls == calls_before_glance && state.plan.event_limit != none && decides_hang();
  if (!has_reached && !look.is_first_glance) return false;
  if (state.is_joint_dry_run && look.plan == none && !decides_hang()) return true;
  look.is_past_limit = true;
  begin_following_loops(std::min(look.limit, RunPlan::least_look_ahead_limit) / 2);
  return false;
}

bool loop_closes_in() {
  return engine().look_ahead.is_past_limit && engine().closing_loops.trends.some_comparison_closes_in();
}

Thread& begin_joint_dry_run(std::uint32_t limit, EventId plan) {
  Engine& state = engine();
  state.is_joint_dry_run = true;
  begin_look_ahead(limit);
  state.look_ahead.plan = plan;
  for (ThreadId id = 0; id < state.thread_bound; ++id) {
    Thread& thread = state.thread(id);
    if (!is_live(thread) || thread.status == Status::Dormant || (plan != none && !keeps_working(thread)))
      continue;
    state.checkpoints.before_change(thread);
    thread.loops.join_dry_run();
  }
  return plan == none ? next_in_dry_run() : running();
}

[[gnu::cold, gnu::noinline]] void end_joint_dry_run(bool some_loop_ends) {
  Engine& state = engine();
  const LookAhead& look = state.look_ahead;
  if (look.plan != none) {
    if (!some_loop_ends)
      state.lessons.endless_loops[look.loop] = {.calls_followed = look.limit, .closes_in = loop_closes_in()};
    state.graph->decide(look.plan, some_loop_ends ? LoopPlan::Skip + look.calls : Pick{LoopPlan::Endless});
    revise(look.plan);
  }
  state.some_loop_ends = some_loop_ends;
  state.dry_run_at = state.graph->size();
  revise(state.graph->size() - 1);
}

Thread& next_in_dry_run() {
  Engine& state = engine();
  const bool is_alone = !state.is_joint_dry_run;
  if (!is_alone && has_looked_far_enough()) end_joint_dry_run(false);
  // A thread that was about to make an event still makes it, and must do so before any value is a dry one.
  for (ThreadId id = 0;
       !is_alone && state.look_ahead.calls <= 2 * state.thread_bound && id < state.thread_bound; ++id) {
    if (state.thread(id).status == Status::Ready && state.thread(id).loops.is_before_dry_call())
      return state.thread(id);
  }
  const std::uint64_t draw = scramble(state.look_ahead.calls);
  for (ThreadId step = 0; step < state.thread_bound; ++step) {
    Thread& thread =
        is_alone ? running() : state.thread(static_cast<ThreadId>((draw + step) % state.thread_bound));
    if (!is_live(thread) || !thread.loops.is_dry()) continue;
    const bool is_asleep = thread.status == Status::Parked && thread.wait.cell->latest == none;
    const bool may_expire = thread.wait.is_periodic && (is_asleep || thread.status == Status::Waiting);
    if (may_expire && (is_alone || is_asleep || draw >> 63 != 0)) thread.wake = Wake::Deadline;
    if (!is_asleep || may_expire) return thread;
  }
  // All are asleep. If nothing else can run, the loops are run up to there, so that the trace shows why.
  end_joint_dry_run(!is_alone && state.look_ahead.plan == none);
}

}  // namespace shmcheck::sim
