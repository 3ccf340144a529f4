// What `Loops` does about a thread that has come round.
#include "shmcheck/sim/engine/loops.hpp"

#include "shmcheck/sim/engine/events.hpp"
#include "shmcheck/sim/engine/hash.hpp"
#include "shmcheck/sim/engine/recorder.hpp"
#include "shmcheck/sim/engine/scheduler.hpp"

namespace shmcheck::sim {
namespace {

using model::EventId;
using model::EventKind;

/// A loop that ends within this many more turns is ordinary code, and each turn is explored.
constexpr std::uint64_t exact_turns = 8;

Expiry wait_for_news(Status status, const Wait& wait) {
  Engine& state = engine();
  const Thread& self = running();
  for (const EventId id : state.graph->events_of(self.id).first(self.executed).subspan(wait.first_watched)) {
    state.notes[id].is_idle = true;
  }
  return suspend(status, wait);
}

void assume_cut() {
  assume(
      "A loop that counts its turns and keeps reading the same writes is followed to its end or to the "
      "limit of loop turns, but only its first two turns and its last one can see a new write.");
}

}  // namespace

void Loops::arrive(std::uint64_t operands, Effect effect) {
  context_ = call_context();
  const std::uint64_t key = scramble(combine(context_, operands));
  const std::uint32_t previous = latest(key);
  if (!is_repeating()) {
    classify_last_call();
    if (previous != none && calls_[previous].reads != reads_) judge_turn(previous);
  }
  if (!is_repeating() || !repeat_call(previous)) remember(key, previous, effect);
}

void Loops::judge_turn(std::uint32_t previous) {
  // An outer loop can lead back to the state of an earlier turn of an inner one.
  constexpr int most_turns_compared = 16;
  std::uint32_t call = previous;
  for (int turn = 0; turn < most_turns_compared && call != none && call >= quiet_from_; ++turn) {
    if (state_is_as_at(calls_[call])) {
      wait_for_news(Status::Waiting, {.first_watched = calls_[call].first_event});
      return;
    }
    call = calls_[call].previous;
  }
  if (previous <= last_news_ || calls_[previous].snapshot == none) return;
  previous >= quiet_from_ ? plan_repetition(previous) : judge_turn_with_effects(previous);
}

// Such as polling under a lock, or a timed wait. These turns are always real.
void Loops::judge_turn_with_effects(std::uint32_t previous) {
  const PastCall& call = calls_[previous];
  if (call.changes != changes_) return;
  const bool same_state = state_is_as_at(call);
  const bool restores = leaves_memory_as_found(call.first_event);
  if (same_state && restores) {
    assume("A waiting loop that writes and restores shared memory, as by taking a lock, fails at most twice in a row.");
    wait_for_news(Status::Waiting, {.first_watched = call.first_event});
    return;
  }
  if (!restores && !(same_state && call.observations != observations_)) return;
  const std::uint64_t limit = std::uint64_t{engine().job.limits.loop_turns} * (calls_.size() - previous);
  const bool persists = racing_tick_ns_ != 0;
  if (calls_without_news_ < (persists ? 2 * limit : limit)) return;
  assume("A loop that writes shared memory but learns nothing new is followed to the limit of loop turns.");
  const Wait wait{.first_watched = call.first_event, .may_persist = !persists, .counts = true};
  if (wait_for_news(Status::Waiting, wait) == Expiry::Persist) racing_tick_ns_ = 1;
}

void Loops::plan_repetition(std::uint32_t previous) {
  const EventId plan = run_loop_plan();
  const auto pick = static_cast<Pick>((*engine().graph)[plan].value);
  const auto turn_length = static_cast<std::uint32_t>(calls_.size() - previous);
  Repetition repetition{.mode = Mode::Probe,
                        .plan = plan,
                        .budget = std::uint64_t{engine().job.limits.loop_turns} * turn_length,
                        .turn_length = turn_length};
  Wait wait{.first_watched = calls_[std::max(last_news_, quiet_from_)].first_event};
  if (pick >= LoopPlan::Skip) {
    repetition.mode = Mode::Skip;
    repetition.budget = pick - LoopPlan::Skip;
    if (repetition.budget != 0 && engine().revisits_reads) assume_cut();
  } else if (pick == LoopPlan::Park) {
    wait_for_news(Status::Parked, wait);
    if (has_news(running())) return;
    running().has_turn = false;
  } else if (pick == LoopPlan::Endless && recorded_next(running()) == none) {
    // Most such threads are never woken, so the turns are run only if this one is.
    wait.may_persist = wait.counts = true;
    repetition.persists_afterwards = wait_for_news(Status::Waiting, wait) == Expiry::Persist;
    repetition.mode = Mode::CatchUp;
    running().has_turn = false;
  }
  repetition_ = repetition;
}

bool Loops::repeat_call(std::uint32_t previous) {
  if (previous == none || previous < std::max(last_news_, quiet_from_)) {
    leave_loop();
    return false;
  }
  if (repetition_.done == repetition_.budget) wait_after_cut();
  if (!is_repeating()) return false;
  ++repetition_.done;
  ++engine().progress;
  ++engine().effort;
  repetition_.cursor = calls_[previous].first_event;
  repetition_.end = events_end(previous);
  return true;
}

void Loops::wait_after_cut() {
  const Mode mode = repetition_.mode;
  bool persists = repetition_.persists_afterwards;
  if (mode == Mode::Probe || mode == Mode::Persist) {
    assume_cut();
    if (engine().revisits_reads) engine().graph->decide(repetition_.plan, LoopPlan::Endless);
    const Wait wait{.first_watched = calls_[std::max(last_news_, quiet_from_)].first_event,
                    .may_persist = mode == Mode::Probe,
                    .counts = true};
    // A thread that is killed while it waits must find its calls real again.
    repetition_.mode = Mode::Off;
    persists = wait_for_news(Status::Waiting, wait) == Expiry::Persist;
  }
  if (!persists) return end_repetition();
  repetition_.mode = Mode::Persist;
  repetition_.persists_afterwards = false;
  repetition_.budget = repetition_.budget * engine().persistence + repetition_.turn_length;
  racing_tick_ns_ = 1;
}

const model::Event* Loops::repeated(EventKind kind, model::LocationId location) {
  const model::Graph& graph = *engine().graph;
  const std::span<const EventId> events = graph.events_of(running().id);
  while (repetition_.cursor < repetition_.end) {
    const EventId id = events[repetition_.cursor++];
    if (graph[id].kind == EventKind::Loop || graph[id].kind == EventKind::Expiry) continue;
    if (graph[id].kind != kind || graph[id].location != location) break;
    if (Recorder* recorder = engine().recorder) recorder->repeat_event(id);
    return &graph[id];
  }
  leave_loop();
  return nullptr;
}

// Now we know how long the loop is. The search must also see a new write arrive in its last turn,
// or in any turn if it is short, so those are made real.
void Loops::leave_loop() {
  if (repetition_.mode == Mode::Probe && engine().revisits_reads) {
    const std::uint64_t done = repetition_.done;
    const std::uint64_t skipped = done <= exact_turns * repetition_.turn_length ? 0 : done - repetition_.turn_length;
    engine().graph->decide(repetition_.plan, static_cast<Pick>(LoopPlan::Skip + skipped));
    end_execution(Outcome::Revised);
  }
  end_repetition();
}

void Loops::end_repetition() {
  running().time_ns += repetition_.withheld_ns;
  repetition_ = {};
  racing_tick_ns_ = 0;
}

std::uint64_t Loops::pass_time(std::uint64_t duration_ns) {
  constexpr std::uint64_t hour_ns = 3'600'000'000'000;
  if (racing_tick_ns_ != 0) {
    racing_tick_ns_ = std::min(racing_tick_ns_ * 2, hour_ns);
    return std::max(duration_ns, racing_tick_ns_);
  }
  if (!is_repeating()) return duration_ns;
  repetition_.withheld_ns += std::min(duration_ns, hour_ns);
  return 0;
}

}  // namespace shmcheck::sim
