// The windows of a long run, and which of its bursts are recorded.
#include "shmcheck/sim/run/core/long_runs.hpp"

#include <algorithm>

#include "shmcheck/model/graph/turn.hpp"
#include "shmcheck/sim/run/core/lag.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/core/wake_conditions.hpp"
#include "shmcheck/sim/run/recording/findings.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"
#include "shmcheck/sim/run/waiting/closing_loops.hpp"
#include "shmcheck/sim/run/waiting/dry_run.hpp"

namespace shmcheck::sim {
namespace {

// Forgetting costs as much as what it keeps, and makes every waiter try again. Both must stay a small share.
void begin_window() {
  constexpr std::uint32_t least_events = 1 << 13;
  constexpr std::uint32_t events_per_thread = 256;
  Engine& state = engine();
  LongRun& run = state.long_run;
  run.window_begin = state.graph->size();
  run.window_end = 2 * std::max(run.window_begin, state.graph->location_count()) + least_events +
                   events_per_thread * state.thread_bound;
  state.event_bound = 0;
}

void count_stop() {
  Engine& state = engine();
  if (state.symbols == nullptr || running().status == Status::Ended) return;
  std::uint32_t*& count = state.long_run.stops_by_context[call_context()];
  if (count == nullptr) count = &state.long_run.stops[location_of(state.symbols->site(stopped_thread()))];
  ++*count;
}

/// Work takes about as long as on a real machine, or else a thread that sleeps beside it would never wake.
void let_time_pass() {
  constexpr std::uint64_t ns_per_event = 10;
  Engine& state = engine();
  const std::span threads = std::span(state.threads).first(state.thread_bound);
  state.has_slept = state.has_slept || std::ranges::any_of(threads, [](const auto& each) {
                      return expiry_ns(*each) != never_ns;
                    });
  if (!state.has_slept) return;
  assume("In a long execution, each event takes 10 ns.");
  const std::uint64_t duration_ns = (state.graph->size() - state.long_run.window_begin) * ns_per_event;
  for (const auto& thread : threads) {
    const bool is_at_work = is_live(*thread) && thread->last_event >= state.long_run.window_begin &&
                            (thread->status == Status::Ready || thread->status == Status::Stalled);
    if (!is_at_work || thread->sleeps != 0) continue;
    thread->time_ns += duration_ns;
    thread->slept_ns += duration_ns;
  }
}

/// Waiters that count their turns never come to rest. As after a look-ahead, they hang unless one closes in.
void judge_idleness() {
  Engine& state = engine();
  LongRun& run = state.long_run;
  const Graph& graph = *state.graph;
  bool is_idle =
      std::ranges::none_of(std::span(state.threads).first(state.thread_bound), [](const auto& each) {
        return each->status == Status::Stalled || expiry_ns(*each) != never_ns ||
               (is_live(*each) && each->slept_ns > running().slept_ns + longest_lag_ns);
      });
  for (EventId id = run.window_begin; is_idle && id < graph.size(); ++id)
    is_idle = !changes_word(graph, graph[id]);
  run.idle_events = is_idle ? run.idle_events + (graph.size() - run.window_begin) : 0;
  if (run.idle_events < full_look_ahead_limit()) {
    run.judges_trends = false;
  } else if (!std::exchange(run.judges_trends, true)) {
    begin_following_loops(RunPlan::least_look_ahead_limit);
  } else if (!state.closing_loops.is_following()) {
    if (!state.closing_loops.trends.some_comparison_closes_in()) end_with_hang(endless_wait_message);
    run.idle_events = 0;
  }
}

void forget_past() {
  Engine& state = engine();
  LongRun& run = state.long_run;
  Graph& graph = *state.graph;
  if (!state.lines.unmet.empty()) judge_line_visits();
  state.line_visits.erase(state.line_visits);
  if (run.recorder != nullptr) run.recorder->mark_synchronisation();
  state.models.before_forgetting();

  graph.forget([&](model::LocationId location) { return run.cells[location]->location == location; },
               run.survivors);
  std::vector<EventNote> notes;
  notes.reserve(graph.size());
  for (const EventId id : run.survivors.events) notes.push_back(state.notes[id]);
  if (state.notes.size() < notes.size()) state.notes.resize(notes.size());
  std::ranges::copy(notes, state.notes.begin());
  for (model::LocationId location = 0; location < graph.location_count(); ++location) {
    Cell& cell = *(run.cells[location] = run.cells[run.survivors.locations[location]]);
    cell.location = location;
    cell.latest = graph.write_at(location, graph.last_position(location));
  }
  run.cells.resize(graph.location_count());
  if (run.recorder != nullptr) run.recorder->renumber_events(run.survivors.events);

  state.confirming_from = state.driver = none;
  for (ThreadId id = 0; id < state.thread_bound; ++id) {
    Thread& thread = state.thread(id);
    if (thread.last_event == none) continue;
    thread.last_event = graph.events_of(id).back();
    thread.retried_at = 0;
    thread.loops.forget_turns();
    // What a waiter was watching is gone, so it must make another turn.
    if (thread.status == Status::Waiting || thread.status == Status::Yielding ||
        thread.status == Status::Dormant)
      thread.status = Status::Ready;
    thread.wait.first_watched = thread.wait.kept_from = thread.executed;
  }
}

/// The steps of a library are not shown, so a trace needs more of them.
std::uint32_t events_to_show() {
  const Engine& state = engine();
  return state.thread(0).process->is_watched ? 30'000 : 300;
}

}  // namespace

void begin_long_run(Recorder* recorder) {
  Engine& state = engine();
  state.long_run = {.ending = recorder == nullptr ? LongEnding() : state.long_run.ending,
                    .recorder = recorder};
  state.stack_writers.clear();
  state.closing_loops.calls_left = 0;
  begin_window();
}

void end_window_if_full() {
  Engine& state = engine();
  const EventId size = state.graph->size();
  // A hang is confirmed within one window, if that can be done at all.
  constexpr std::uint32_t most_windows_to_confirm = 16;
  if (size / (state.confirming_from == none ? 1 : most_windows_to_confirm) < state.long_run.window_end)
    return;
  if (state.lacks_refinement) end_execution(Outcome::Inconsistent);
  count_stop();
  judge_idleness();
  let_time_pass();
  forget_past();
  ++state.long_run.window;
  begin_window();
}

void record_if_due(const Thread& next) {
  Engine& state = engine();
  LongRun& run = state.long_run;
  if (run.recorder == nullptr || run.records_to_the_end) return;
  // A step is at most two events, and the last call of a burst is finished.
  const std::uint32_t reach = 2 * state.burst + 64;
  const std::uint32_t rest = run.ending.events - std::min(run.ending.events, state.events_run);
  const auto& earlier = run.ending.earlier_access;
  const bool has_earlier = earlier && earlier->thread == next.id && next.executed <= earlier->epoch + 1 &&
                           next.executed + reach >= earlier->epoch;
  // Only the steps between the two accesses can show why they race.
  constexpr std::uint32_t most_events_between = 20'000;
  run.records_to_the_end = rest <= reach + events_to_show() || (has_earlier && rest <= most_events_between);
  const bool was_recording = state.recorder != nullptr;
  state.recorder = run.records_to_the_end || has_earlier ? run.recorder : nullptr;
  if (was_recording) run.recorded_until = state.events_run;
  if (state.recorder == nullptr) return run.recorder->lose_sight_of(next.id);
  if (state.events_run != run.recorded_until)
    run.recorder->add_gap(next.id, state.events_run - run.recorded_until);
}

}  // namespace shmcheck::sim
