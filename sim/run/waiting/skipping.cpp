// Calls that add no events: the turns of a loop that counts, and runs that look ahead and are then undone.
#include <algorithm>
#include <bit>

#include "shmcheck/sim/run/core/events.hpp"
#include "shmcheck/sim/run/core/lag.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/core/wake_conditions.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"
#include "shmcheck/sim/run/waiting/closing_loops.hpp"
#include "shmcheck/sim/run/waiting/cuts.hpp"
#include "shmcheck/sim/run/waiting/dry_run.hpp"

namespace shmcheck::sim {

// Returns `Probe` if a look-ahead has begun. When that ends, it puts the real plan in the graph.
Pick Loops::plan(Skip skip, std::uint32_t previous) {
  Engine& state = engine();
  const bool works = skip.mode == Skip::Dry;
  const bool is_urgent = std::exchange(progress_.is_alone, false) || retry_.is_endless;
  skip.plan = run_loop_plan({.turns = is_urgent ? none : skip.turns, .works = works});
  // If no peer has run since the last plan, the search is running this loop ahead: no joint dry run then.
  const std::uint32_t others = skip.plan - (*state.graph)[skip.plan].index;
  const bool runs_alone = std::exchange(progress_.others_at_plan, others) == others;
  auto pick = static_cast<Pick>((*state.graph)[skip.plan].value);
  if (pick != LoopPlan::Probe) return pick;
  if (state.trusts_script) return LoopPlan::Skip;

  const std::uint32_t first = history_[previous].first_event;
  const std::uint32_t limit = state.some_loop_ends && !works ? full_look_ahead_limit() : look_ahead_limit();
  const auto known = state.lessons.endless_loops.find(skip.loop);
  // That a working loop was endless before says nothing about values that it has yet to see.
  const bool is_endless = (works && retry_.is_endless) ||
                          (known != state.lessons.endless_loops.end() &&
                           known->second.calls_followed >= limit && (!works || reads_only_old_values(first)));
  if (!is_endless) {
    if (!works) skip.mode = Skip::Probe;
    skip_ = skip;
    // Another working loop may be in the middle of a turn, with a lock that this one needs.
    const bool has_company =
        works && !runs_alone &&
        std::ranges::any_of(std::span(state.threads).first(state.thread_bound), [](const auto& other) {
          return other.get() != &running() && keeps_working(*other);
        });
    has_company ? void(begin_joint_dry_run(limit, skip.plan)) : begin_look_ahead(limit);
    state.look_ahead.loop = skip.loop;
    return pick;
  }
  const std::uint64_t turns = works ? 0 : turns_to_catch_up(sleep_per_turn_ns(skip.loop, previous));
  pick = turns == 0
             ? LoopPlan::Endless
             : LoopPlan::Skip + static_cast<Pick>(std::min<std::uint64_t>(turns * skip.turn_length, limit));
  state.graph->decide(skip.plan, pick);
  return pick;
}

std::uint64_t Loops::sleep_per_turn_ns(std::uint64_t loop, std::uint32_t previous) const {
  if (running().outruns_peers) return 0;
  if (const std::uint64_t latest_ns = slept_since(history_[previous].first_event)) return latest_ns;
  const auto known = engine().lessons.endless_loops.find(loop);
  return known == engine().lessons.endless_loops.end()
             ? 0
             : known->second.sleep_per_call_ns * (history_.size() - previous);
}

bool Loops::skips_call(std::uint32_t previous) {
  Engine& state = engine();
  skip_.is_in_turn = previous != none && previous + skip_.turn_length >= history_.size();
  const bool is_elsewhere = previous == none && (!is_dry() || !history_.knows_context());
  if (skip_.mode == Skip::Planned) {
    // A real turn in each second lets the loop see the writes that it can no longer miss.
    const bool has_slept_long = running().slept_ns - skip_.start_ns >= longest_lag_ns;
    if (is_elsewhere || progress_.calls_to_skip == 0 || (has_slept_long && skip_.done != 0)) {
      const std::uint32_t rest = is_elsewhere ? 0 : progress_.calls_to_skip;
      end_skip(false);
      progress_.calls_to_skip = rest - std::min(rest, skip_.turn_length);
      return false;
    }
    --progress_.calls_to_skip;
  } else if (is_elsewhere || (skip_.plan != none && has_settled(previous))) {
    end_skip(false);
    return false;
  } else if (skip_.plan != none && has_looked_far_enough()) {
    end_skip(true);
  }
  if (is_looking_ahead() && state.look_ahead.is_past_limit && state.closing_loops.is_following())
    follow_after_call();
  ++skip_.done;
  ++state.progress;
  ++state.effort;
  if (state.is_joint_dry_run) reschedule();
  return true;
}

// Whether the loop has begun to stutter: a back-off is at its ceiling, or an outer loop repeats a state.
bool Loops::has_settled(std::uint32_t previous) {
  if (!is_dry() && skip_.done != 0 &&
      (history_.has_state_of(history_[previous]) ||
       history_.has_state_of(history_[history_[previous].counts.anchors[0]])))
    return true;
  if (skip_.compared.key == history_.key()) {
    skip_.compared.key = 0;
    if (history_.has_state_of(skip_.compared)) return true;
  }
  if (skip_.done == 0 || std::has_single_bit(skip_.done)) skip_.compared = history_.snapshot();
  return false;
}

std::optional<Value> Loops::skipped_read(Cell& cell, const Event& read) {
  if (read.clock) {
    skip_.takes_time = true;
    history_.changes().note_change();
  }
  if (is_dry()) return final_value(cell);
  const Graph& graph = *engine().graph;
  const model::Events turns = events_since(running(), skip_.first_event);
  for (auto id = turns.rbegin(); id != turns.rend(); ++id) {
    if (!is_read(graph[*id]) || graph[*id].location != cell.location ||
        graph[*id].untouched != read.untouched)
      continue;
    if (Recorder* recorder = engine().recorder) recorder->repeat_event(*id);
    return graph.value_seen(graph[*id]);
  }
  end_skip(false);
  return std::nullopt;
}

bool Loops::skips_write(Cell& cell, Value value, bool changes_value) {
  if (is_dry()) {
    if (final_value(cell) != value) history_.changes().note_change();
    cell = {.initial = value, .location = cell.location, .latest = written_in_dry_run};
  } else if (changes_value) {
    end_skip(false);
  }
  return is_skipping();
}

// The real turn has acquired all that skipped turns could. Only their last release fence must be made real.
void Loops::skip_fence(Order order) {
  if (is_dry()) return;
  if (!skip_.is_in_turn) return end_skip(false);
  if (order != Order::Acquire) skip_.calls_before_release = skip_.done - 1;
}

void Loops::skip_choice() {
  if (skip_.mode == Skip::Planned) note_cut(Cut::Turns);
}

void Loops::end_skip(bool is_endless) {
  Engine& state = engine();
  if (state.is_joint_dry_run) end_joint_dry_run(!is_endless);
  const bool has_slept = running().slept_ns != skip_.start_ns;
  if (is_endless) {
    // The next run finds the loop among the lessons, and does not look ahead again.
    const LookAhead& look = state.look_ahead;
    state.lessons.endless_loops[skip_.loop] = {
        look.limit, (running().slept_ns - look.halfway_slept_ns) / (look.calls - look.halfway_calls + 1),
        loop_closes_in()};
    state.graph->decide(skip_.plan, skip_.mode == Skip::Dry ? Pick{LoopPlan::Endless} : LoopPlan::Probe);
    revise(skip_.plan);
  }
  if (skip_.mode != Skip::Planned) {
    // Redo the last turn with events: a search must see a write arrive there, and peers its fences and time.
    const bool is_redone =
        is_dry() || has_slept || skip_.takes_time || skip_.calls_before_release != none || state.is_search;
    const std::uint32_t calls = std::min(
        skip_.calls_before_release, skip_.done - (is_redone ? std::min(skip_.done, skip_.turn_length) : 0));
    state.graph->decide(skip_.plan, LoopPlan::Skip + calls);
    if (is_redone || state.unset.is_paused) revise(skip_.plan);
  }
  skip_.mode = Skip::Off;
  progress_.calls_to_skip = 0;
  if (skip_.done == 0) return;
  progress_.counts_until = progress_.calls + skip_.turn_length + 1;
  if (has_slept) progress_.closes_sleep_until = progress_.calls + skip_.turn_length;
}

void Loops::check_lag_after_skip(EventId read) const {
  const Graph& graph = *engine().graph;
  const EventId source = graph[read].source;
  if (progress_.closes_sleep_until != 0 && !engine().plan.trusts_timing && source != none &&
      is_long_before(graph[source], graph[read]) && !is_quiet(graph, graph[read]))
    discard_execution();
}

}  // namespace shmcheck::sim
