// Judges each turn of a loop, and makes the thread wait, skip calls or go on.
#include "shmcheck/sim/run/core/loops.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "shmcheck/sim/run/core/reductions.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/core/wake_conditions.hpp"
#include "shmcheck/sim/run/waiting/cuts.hpp"
#include "shmcheck/sim/run/waiting/quiescence.hpp"

namespace shmcheck::sim {
namespace {

using model::Turn;

/// Finding out whether a working loop ever ends costs a second run, so short loops are spared that.
constexpr std::uint32_t turns_before_dry_run = 8;

/// Keeps the events of a stutter from waking other threads, or counting as having seen another's turn.
void mark_as_idle(model::Events turn) {
  Engine& state = engine();
  for (const EventId id : turn) {
    if (std::exchange(state.notes[id].is_idle, true)) continue;
    if (UndoLog* log = state.checkpoints.changes())
      log->on_undo(state, id, [](Engine& target, EventId idle) { target.notes[idle].is_idle = false; });
  }
}

/// Moves `first` past the reads that later ones repeat. Returns the number of words that are read.
std::size_t trim_to_latest_reads(std::uint32_t& first) {
  const Graph& graph = *engine().graph;
  std::map<std::pair<model::LocationId, model::ByteSet>, std::uint32_t> latest;
  for (const EventId id : events_since(running(), first)) {
    if (is_read(graph[id])) latest[{graph[id].location, graph[id].untouched}] = graph[id].index;
  }
  first = std::ranges::min_element(latest, {}, [](const auto& read) { return read.second; })->second;
  return latest.size();
}

}  // namespace

void Loops::reset() {
  history_.clear();
  retry_ = {};
  progress_ = {};
  skip_.mode = Skip::Off;
  if (engine().is_long) watch_ = {};
}

void Loops::save(UndoLog& log) {
  // The log is undone backwards, so this has the last word.
  if (is_skipping()) log.save(skip_);
  history_.save(log);
  struct Saved {
    Retry retry;
    Progress progress;
  };
  log.on_undo(*this, Saved{retry_, progress_}, [](Loops& loops, const Saved& saved) {
    loops.retry_ = saved.retry;
    loops.progress_ = saved.progress;
    loops.skip_.mode = Skip::Off;
  });
}

void Loops::leave() {
  Engine& state = engine();
  retry_ = {};
  state.confirming_from = state.driver = none;
  if (state.some_loop_ends && state.unreplayed == 0 && state.events_run > state.dry_run_at)
    state.some_loop_ends = false;
}

// A poller that has got something done is no longer retrying, though it goes on with the same loop.
void Loops::leave_if_state_is_new() {
  if (retry_.first_event != none && !retry_.is_endless && !history_.had_state_lately(retry_.first_call))
    leave();
}

void Loops::arrive(std::uint64_t operands, const Wait* sleep) {
  if (engine().is_long && passes_unwatched(operands)) return;
  const std::uint32_t previous = history_.begin_call(operands);
  if (is_skipping() && skips_call(previous)) return;
  ++progress_.calls;
  // Compare contexts, not keys: a working loop's operands may change in each turn, as a ticket does.
  const bool is_elsewhere =
      previous == none && (works_long() || retry_.is_endless) && !history_.knows_context();
  if (is_elsewhere) progress_.is_past_bound = progress_.has_planned_work = false;
  if (retry_.is_endless ? is_elsewhere
                        : previous == none || previous < retry_.first_call || progress_.calls > retry_.until)
    leave();

  LoopCounts counts;
  if (previous != none) {
    come_round(previous, counts, sleep);
    if (is_skipping() && skips_call(previous)) return;
  }
  if (engine().driver == none ? is_past_bound() : engine().driver == running().id) {
    suspend(Status::Yielding, {.first_watched = running().executed});
  }
  // The history may have been forgotten while the thread waited.
  if (previous >= history_.size()) counts = {};
  if (!history_.keep_call(counts)) progress_.woken_at = retry_.first_call = 0;
}

[[gnu::noinline]] void Loops::come_round(std::uint32_t previous, LoopCounts& counts, const Wait* sleep) {
  history_.learn_of_loop(previous);
  counts = history_[previous].counts;
  const auto [first, anchor] = counts.anchors;
  if (std::has_single_bit(++counts.turns)) counts.anchors[1] = history_.size();
  if (previous < progress_.woken_at) {
    // A skipped turn must not repeat a read from before the wait, which may be the one that has a new value.
    counts.counting_from = running().executed;
    return leave_if_state_is_new();
  }

  const auto judge_since = [&](std::uint32_t call, bool has_changed) {
    return judge_turn(*engine().graph, events_since(running(), history_[call].first_event), has_changed);
  };
  std::uint32_t origin = previous;
  Turn turn = judge_since(previous, !history_.has_state_of(history_[previous]));
  if (!turn.is_cycle && may_reduce(Reduction::Retries)) {
    const std::optional<AddressRange> written = history_.only_write_since(history_[previous]);
    if (written && is_failed_retry(events_since(running(), history_[previous].first_event), *written))
      turn = judge_since(previous, false);
  }
  // Look for a longer cycle too: an outer loop can lead back to the state of an earlier turn of an inner one.
  for (const std::uint32_t call : {anchor, first}) {
    if (turn.is_cycle || turn.reads_clock || call >= previous || call < progress_.woken_at ||
        !history_.has_state_of(history_[call]))
      continue;
    if (const Turn whole = judge_since(call, false); whole.is_cycle)
      std::tie(turn, origin) = std::pair(whole, call);
  }

  if (turn.kind == Turn::Kind::Progress && !turn.is_cycle) leave_if_state_is_new();

  const std::uint32_t kept_from = std::exchange(
      counts.restoring_from, turn.kind == Turn::Kind::Restoring ? history_[origin].first_event : none);
  if (turn.kind != Turn::Kind::Counting || counts.counting == 0)
    counts.counting_from = history_[previous].first_event;
  counts.counting = turn.kind == Turn::Kind::Counting ? counts.counting + 1 : 0;
  if (turn.kind != Turn::Kind::Counting) progress_.calls_to_skip = 0;
  if (turn.works && ++counts.working >= engine().plan.turn_bound) {
    progress_.is_past_bound = true;
    note_loop_length(counts.working + 1);
  }
  if (turn.is_cycle && turn.keeps_values) note_cycle(origin);
  if (turn.is_cycle && turn.works && !turn.times_out) {
    progress_.cycle_from = history_[origin].first_event;
    progress_.cycle_end = running().executed;
    end_if_livelock();
  }

  if (turn.is_cycle && turn.keeps_values && turn.times_out) {
    // The thread waits in its next timed wait instead of here, because there a peer's wake-up finds it.
    retry_.periodic_from = history_[origin].first_event;
  } else if (turn.kind == Turn::Kind::Stutter || turn.kind == Turn::Kind::Restoring) {
    wait_after(turn, origin, turn.may_be_seen_late ? kept_from : none, sleep);
  } else if (engine().is_long) {
    // Such a run cannot look ahead.
  } else if (turn.kind == Turn::Kind::Counting) {
    if (counts.turns > 1) continue_counting(previous, counts);
  } else if (turn.works && counts.working >= turns_before_dry_run &&
             progress_.calls >= progress_.works_until) {
    continue_working(previous, counts);
  }
}

void Loops::note_cycle(std::uint32_t origin) {
  // It only seemed endless because of this wait, after which it may get on again.
  if (retry_.is_endless) retry_ = {};
  if (retry_.first_event == none || origin < retry_.first_call) {
    retry_.first_event = std::min(retry_.first_event, history_[origin].first_event);
    retry_.first_call = origin;
  }
  retry_.until = std::max(retry_.until, progress_.calls) + 2 * (history_.size() - origin);
}

void Loops::wait_after(const Turn& turn, std::uint32_t origin, std::uint32_t kept_from, const Wait* sleep) {
  const std::uint32_t first = history_[origin].first_event;
  if (turn.wakes_spuriously && sleep != nullptr)
    engine().condition_waits[history_.context()] |= Cuts::Retried;
  if (turn.wakes_spuriously ? sleep == nullptr : turn.is_spurious && !engine().is_search) return;
  if (turn.may_be_seen_late && engine().is_search) note_turn_to_watch(first);
  // The first restoring turn stays in the graph, so that a peer can see it after the loop has ended.
  if (turn.may_be_seen_late && kept_from == none && engine().confirming_from == none) return;
  if (turn.kind == Turn::Kind::Stutter) {
    history_.note_failed_turn(origin);
    mark_as_idle(events_since(running(), first));
  }
  if (engine().is_search && slept_since(first) != 0)
    assume("The sleeps in a failed turn of a waiting loop do not count as time that has passed.");
  Wait wait = turn.wakes_spuriously ? *sleep : Wait();
  wait.first_watched = first;
  wait.kept_from = std::min(kept_from, first);
  wait.after = turn.kind == Turn::Kind::Stutter ? Wait::Stutter : Wait::Restoring;
  wait.is_spurious = turn.is_spurious;
  // The search finds this time-out in the execution without the spurious wake-up.
  if (suspend(Status::Waiting, wait) == Wake::Deadline) discard_if_searching();
  progress_.woken_at = history_.size();
}

void Loops::continue_counting(std::uint32_t previous, LoopCounts& counts) {
  if (progress_.calls < progress_.counts_until) return;
  const std::size_t words = trim_to_latest_reads(counts.counting_from);
  const Skip skip{.mode = Skip::Planned,
                  .first_event = counts.counting_from,
                  .turn_length = history_.size() - previous,
                  .turns = counts.counting + 1,
                  .start_ns = running().slept_ns,
                  // Keyed by the number of words read too: one that is read only rarely may yet end the loop.
                  .loop = history_.context() + words};
  if (progress_.calls_to_skip == 0) {
    const Pick pick = plan(skip, previous);
    if (pick == LoopPlan::Probe) return;
    if (pick == LoopPlan::Endless)
      return wait_as_endless(skip.loop, previous, {.first_watched = skip.first_event});
    if (pick == LoopPlan::Yield) {
      suspend(Status::Yielding, {.first_watched = skip.first_event});
      progress_.is_alone = !has_unseen_write(running());
      return;
    }
    progress_.calls_to_skip = pick - LoopPlan::Skip;
    if (progress_.calls_to_skip == 0) return;
    note_skip_to_watch(skip.first_event);
    note_loop_length(skip.turns + progress_.calls_to_skip / skip.turn_length + 2);
  }
  skip_ = skip;
}

void Loops::continue_working(std::uint32_t previous, const LoopCounts& counts) {
  progress_.has_planned_work = true;
  const Pick pick = plan({.mode = Skip::Dry, .turns = counts.working, .loop = history_.context()}, previous);
  if (pick == LoopPlan::Endless)
    return wait_as_endless(history_.context(), previous,
                           {.first_watched = history_[previous].first_event, .writes = true});
  if (pick < LoopPlan::Skip) return;
  // A look-ahead that soon has to wait for a peer says little, so look-aheads grow rarer as the loop goes on.
  progress_.works_until = progress_.calls + std::max(pick - LoopPlan::Skip, counts.working);
}

void Loops::wait_as_endless(std::uint64_t loop, std::uint32_t previous, Wait wait) {
  note_cut(Cut::Endless);
  retry_.first_event = std::min(retry_.first_event, wait.first_watched);
  retry_.is_endless = true;
  wait.after = Wait::Endless;
  const auto known = engine().lessons.endless_loops.find(loop);
  wait.closes_in = known != engine().lessons.endless_loops.end() && known->second.closes_in;
  wait.sleeps = sleep_per_turn_ns(loop, previous) != 0;
  progress_.works_until = progress_.counts_until = progress_.calls + (history_.size() - previous);
  // The first turn that sees a peer's write is explored in full, as it may race with other waiters for that.
  if (suspend(Status::Waiting, wait) != Wake::Write || wait.sleeps || !progress_.is_past_bound ||
      std::exchange(retry_.was_woken, true))
    return;
  progress_.is_past_bound = false;
  progress_.woken_at = history_.size();
}

}  // namespace shmcheck::sim
