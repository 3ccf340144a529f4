// What `Loops` does about a thread that has come round.
#include "shmcheck/sim/engine/loops.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "shmcheck/sim/engine/events.hpp"
#include "shmcheck/sim/engine/news.hpp"
#include "shmcheck/sim/engine/recorder.hpp"
#include "shmcheck/sim/engine/resting_point.hpp"
#include "shmcheck/sim/engine/scheduler.hpp"

namespace shmcheck::sim {
namespace {

using model::EventId;
using model::EventKind;

constexpr std::uint64_t shortest_slice_ns = 500'000;
/// Over a year.
constexpr std::uint64_t longest_slice_ns = std::uint64_t{1} << 55;

Expiry wait_for_news(Status status, const Wait& wait) {
  Engine& state = engine();
  const Thread& self = running();
  for (const EventId id : state.graph->events_of(self.id).first(self.executed).subspan(wait.first_watched)) {
    if (std::exchange(state.notes[id].is_idle, true)) continue;
    if (UndoLog* log = state.checkpoints.changes())
      log->on_undo(state, id, [](Engine& target, EventId idle) { target.notes[idle].is_idle = false; });
  }
  return suspend(status, wait);
}

void assume_cut() {
  assume(
      "A loop that counts its turns and keeps reading the same writes is followed to its end or to the "
      "limit of loop turns, but only its first two turns and its last one can see a new write or meet a "
      "fault.");
}

}  // namespace

bool Loops::is_repeated(std::uint32_t previous, Effect effect) {
  if (!is_repeating() && calls_[previous].inputs != inputs_) {
    if (effect != Effect::Certain) {
      judge_turn(previous);
    } else if (seeks_rest_ && previous > last_news_ && previous < quiet_from_ &&
               calls_[previous].snapshot != none) {
      judge_turn_with_effects(previous);
    }
  }
  state_key_ = 0;
  return is_repeating() && repeat_call(previous);
}

void Loops::judge_turn(std::uint32_t previous) {
  if (calls_[previous].snapshot == none) return watch_first_turn();
  // An outer loop can lead back to the state of an earlier turn of an inner one.
  constexpr int most_turns_compared = 16;
  std::uint32_t call = previous;
  for (int turn = 0; turn < most_turns_compared && call != none && call >= quiet_from_; ++turn) {
    if (state_is_as_at(calls_[call])) {
      note_failed_turn(calls_[call]);
      wait_for_news(Status::Waiting, {.first_watched = calls_[call].first_event});
      return;
    }
    call = calls_[call].previous;
  }
  if (previous <= last_news_ || calls_[previous].reads == reads_) return;
  previous >= quiet_from_ ? plan_repetition(previous) : judge_turn_with_effects(previous);
}

// Such as polling under a lock, or a timed wait. These turns are always real.
void Loops::judge_turn_with_effects(std::uint32_t previous) {
  const PastCall& call = calls_[previous];
  if (call.changes != changes_) return;
  const bool same_state = state_is_as_at(call);
  const bool restores = leaves_memory_as_found(call.first_event);
  if (same_state && restores) {
    if (!may_rest(previous)) return;
    assume(
        "A waiting loop that writes and restores shared memory, as by taking a lock, fails at most twice in "
        "a row.");
    Wait wait{.first_watched = call.first_event, .stores = true};
    // The turn's own release may have ordered it before a plain write, with which the next turn races.
    if (!has_persisted_ && running().checked_at > call.first_event) wait.persists_until_ns = UINT64_MAX;
    if (wait_for_news(Status::Waiting, wait) == Expiry::Persist) has_persisted_ = true;
    return;
  }
  // It counts, and may be doing work that happens to be balanced, such as a push and a pop.
  if (call.private_writes != private_writes_) return;
  if (!restores && !(same_state && call.observations != observations_)) return;
  // These turns cost events and each multiplies the search, so the cut comes early and the loop is not
  // followed as far as one that is repeated. With a clock, real time-outs must be given their chance.
  constexpr std::uint64_t turns_before_cut = 32;
  const bool reads_clock = call.clock_readings != clock_readings_;
  const std::uint64_t limit = engine().job.limits.loop_turns;
  const std::uint64_t patience =
      state_is_as_at(call, Clocks::Ignored) ? 2 : std::min(engine().persistence, 20U);
  const std::uint64_t turns = has_persisted_ ? patience * limit
                              : reads_clock  ? limit
                                             : std::min(limit, turns_before_cut);
  if (calls_without_news_ < turns * (call_count_ - previous) || !may_rest(previous)) return;
  assume(
      "A loop that writes shared memory but learns nothing new waits for news after 32 turns, or with a "
      "clock after the limit of loop turns; it goes on by itself only when no other thread can run.");
  Wait wait{.first_watched = call.first_event, .stores = true, .counts = true};
  if (!has_persisted_) wait.persists_until_ns = reads_clock ? UINT64_MAX : 0;
  if (wait_for_news(Status::Waiting, wait) != Expiry::Persist) return;
  has_persisted_ = true;
  racing_tick_ns_ = longest_slice_ns / limit;
}

bool Loops::may_rest(std::uint32_t previous) {
  const std::span<const PastCall> turn = std::span(calls_).first(call_count_).subspan(previous);
  const model::Graph& graph = *engine().graph;
  const auto begins_call = [&](std::uint32_t index) {
    return std::ranges::binary_search(turn, index, {}, &PastCall::first_event);
  };
  if (holds_fewest(graph, graph.events_of(running().id).first(running().executed), turn.front().first_event,
                   begins_call))
    return true;
  seeks_rest_ = true;
  return false;
}

// Time is raced in slices that double, so that of two limits the shorter one is reached first.
bool Loops::wait_after_cut(Repetition& repetition, Wait wait) {
  const std::uint64_t most_calls = repetition.budget * engine().persistence;
  wait.counts = true;
  slice_ns_ = std::min(2 * slice_ns_, longest_slice_ns);
  repetition.horizon_ns = running().time_ns + slice_ns_;
  if (persisted_calls_ < most_calls && slice_ns_ < longest_slice_ns) {
    wait.persists_until_ns = takes_time_ ? repetition.horizon_ns : 0;
  }
  if (wait_for_news(Status::Waiting, wait) != Expiry::Persist) return false;
  repetition.mode = Mode::Persist;
  repetition.budget = most_calls - persisted_calls_;
  racing_tick_ns_ = slice_ns_ / 8;
  return true;
}

void Loops::plan_repetition(std::uint32_t previous) {
  const auto turn_length = call_count_ - previous;
  Repetition repetition{.mode = Mode::Probe,
                        .budget = std::uint64_t{engine().job.limits.loop_turns} * turn_length,
                        .turn_length = turn_length};
  const Wait wait{.first_watched = calls_[std::max(last_news_, quiet_from_)].first_event};
  if (cut_at_ != none) {
    // One real turn follows the cut, since what the loop waits for may have changed on the way.
    if (previous < cut_at_ || !wait_after_cut(repetition, wait)) return;
  } else {
    repetition.plan = run_loop_plan();
    const auto pick = static_cast<Pick>((*engine().graph)[repetition.plan].value);
    if (pick >= LoopPlan::Skip) {
      repetition.mode = Mode::Skip;
      repetition.budget = pick - LoopPlan::Skip;
      if (repetition.budget != 0 && engine().revisits_reads) assume_cut();
    } else if (pick == LoopPlan::Park) {
      wait_for_news(Status::Parked, wait);
      if (has_news(running())) return;
      running().has_turn = false;
    }
  }
  repetition.start_ns = running().time_ns;
  repetition_ = repetition;
}

bool Loops::repeat_call(std::uint32_t previous) {
  if (previous == none || previous < std::max(last_news_, quiet_from_)) {
    leave_loop(exact_turns);
  } else if (repetition_.done == repetition_.budget || running().time_ns >= repetition_.horizon_ns) {
    reach_budget();
  } else if (repetition_.mode != Mode::Skip && has_settled(previous)) {
    leave_loop(exact_turns_before_settling);
  }
  if (!is_repeating()) return false;
  ++repetition_.done;
  ++engine().progress;
  ++engine().effort;
  repetition_.cursor = calls_[previous].first_event;
  repetition_.end = events_end(previous);
  return true;
}

// Whether the loop has stopped counting, as a back-off does at its ceiling. From there on it is a plain wait.
bool Loops::has_settled(std::uint32_t previous) {
  if (repetition_.done % repetition_.turn_length != 0) return false;
  const PastCall before = std::exchange(repetition_.compared, {.snapshot = none});
  if (before.key == calls_[previous].key && state_is_as_at(before)) return true;
  const std::uint64_t turn = repetition_.done / repetition_.turn_length;
  if (turn < exact_turns || std::has_single_bit(turn)) {
    repetition_.compared = {.key = calls_[previous].key,
                            .first_event = running().executed,
                            .snapshot = save_state(),
                            .changes = changes_,
                            .clock_readings = clock_readings_};
  }
  return false;
}

void Loops::reach_budget() {
  if (repetition_.mode != Mode::Skip) {
    assume_cut();
    cut_at_ = call_count_;
    if (repetition_.mode == Mode::Probe) {
      assume(
          "A loop that does not give up within the limit of loop turns, or 50 ms by its clock, does so only "
          "when no other thread can "
          "run, so what follows, such as a sleep after a spin, is not explored against them.");
      takes_time_ = running().time_ns != repetition_.start_ns;
      slice_ns_ = shortest_slice_ns;
    }
    persisted_calls_ = repetition_.mode == Mode::Probe ? 0 : persisted_calls_ + repetition_.done;
  }
  end_repetition();
}

const model::Event* Loops::repeated(EventKind kind, model::LocationId location) {
  const model::Graph& graph = *engine().graph;
  const std::span<const EventId> events = graph.events_of(running().id);
  while (repetition_.cursor < repetition_.end) {
    const EventId id = events[repetition_.cursor++];
    if (graph[id].kind == EventKind::Loop || graph[id].kind == EventKind::Expiry) continue;
    if (graph[id].kind != kind || graph[id].location != location) break;
    if (Recorder* recorder = engine().recorder) recorder->repeat_event(id);
    if (kind == EventKind::Choice) repetition_.passes_choices = true;
    return &graph[id];
  }
  leave_loop(exact_turns);
  return nullptr;
}

// Now we know how long the loop is. The search must also see a new write arrive in its last turn,
// or in any turn if it is short, so those are made real.
void Loops::leave_loop(std::uint64_t short_turns) {
  if (repetition_.mode == Mode::Probe && engine().revisits_reads) {
    const std::uint64_t done = repetition_.done;
    if (repetition_.passes_choices && short_turns == exact_turns) short_turns = exact_turns_with_faults;
    const std::uint64_t skipped =
        done <= short_turns * repetition_.turn_length ? 0 : done - repetition_.turn_length;
    engine().graph->decide(repetition_.plan, static_cast<Pick>(LoopPlan::Skip + skipped));
    revise(repetition_.plan);
  }
  end_repetition();
}

void Loops::end_repetition() {
  repetition_ = {};
  racing_tick_ns_ = 0;
}

std::uint64_t Loops::pass_clock_reading(std::uint64_t duration_ns) {
  ++clock_readings_;
  // A deadline of a usual length must not pass just because we look ahead.
  constexpr std::uint64_t longest_look_ahead_ns = 50'000'000;
  if (repetition_.mode == Mode::Probe) repetition_.horizon_ns = repetition_.start_ns + longest_look_ahead_ns;
  return std::max(duration_ns, racing_tick_ns_);
}

}  // namespace shmcheck::sim
