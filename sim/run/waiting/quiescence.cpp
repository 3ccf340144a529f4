#include "shmcheck/sim/run/waiting/quiescence.hpp"

#include "shmcheck/model/records/outside_effects.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/core/wake_conditions.hpp"
#include "shmcheck/sim/run/recording/event_limit.hpp"
#include "shmcheck/sim/run/recording/findings.hpp"
#include "shmcheck/sim/run/waiting/cuts.hpp"
#include "shmcheck/sim/run/waiting/dry_run.hpp"

namespace shmcheck::sim {
namespace {

template <class Predicate>
Thread* first_thread(Predicate matches, ThreadId start = 0) {
  const Engine& state = engine();
  for (ThreadId step = 0; step < state.thread_bound; ++step) {
    Thread& thread =
        state.thread(start + step < state.thread_bound ? start + step : start + step - state.thread_bound);
    if (matches(thread)) return &thread;
  }
  return nullptr;
}

/// Searches round-robin from the thread after the running one, so that no thread starves.
template <class Predicate>
Thread* next_thread(Predicate matches) {
  return first_thread(matches, running().id + 1);
}

bool is_endless(const Thread& thread) { return is_in_loop(thread) && thread.wait.after == Wait::Endless; }

/// Whether the thread waits after a turn that wrote something that another waiter reads.
bool may_help_a_waiter(const Thread& thread) {
  return is_in_loop(thread) && first_thread([&](const Thread& other) {
                                 return &other != &thread &&
                                        (other.status == Status::Waiting || other.status == Status::Parked) &&
                                        watches(other, watched_events(thread));
                               }) != nullptr;
}

Thread& woken(Thread& thread, Wake wake) {
  set_wake(thread, wake);
  return thread;
}

/// In a search: returns a waiter whose restoring turn a peer saw, so the turn must stay and the thread go on.
/// Otherwise ends the execution as blocked if a waiter has missed a write.
Thread* judge_dropped_turns() {
  const auto was_seen = [](const Thread& thread) {
    if (!is_in_loop(thread) || thread.wait.after != Wait::Restoring) return false;
    const model::Events kept =
        events_since(thread, thread.wait.kept_from).first(thread.wait.first_watched - thread.wait.kept_from);
    if (is_removable(*engine().graph, watched_events(thread), is_dropped) &&
        is_removable(*engine().graph, kept, is_dropped))
      return false;
    if (thread.loops.is_past_bound()) note_cut(Cut::Turns);
    return !thread.loops.is_past_bound();
  };
  if (Thread* thread = engine().missed_write == none ? first_thread(was_seen) : nullptr) return thread;
  if (!has_thread_waiting_in_vain()) return nullptr;
  if (first_thread([](const Thread& thread) { return thread.status == Status::Yielding; }) != nullptr)
    note_cut(Cut::Turns);
  end_execution(Outcome::Blocked);
}

/// Runs the waiters fairly before a time-out or a hang is declared. One at a time, each makes a turn of its
/// loop, and after each of its calls all others react. If none leaves its loop, the whole state has repeated.
Thread* confirm_waits(bool is_hang) {
  Engine& state = engine();
  const auto matters = [&](const Thread& thread) {
    return is_in_loop(thread) && (is_hang || may_help_a_waiter(thread));
  };
  if (state.trusts_script) return nullptr;
  // The state of an endless loop never repeats, so a dry run has to decide instead.
  if (!state.some_loop_ends && first_thread([&](const Thread& thread) {
                                 return is_endless(thread) && (is_hang || thread.wait.writes);
                               }) != nullptr) {
    const bool has_looked = state.dry_run_at == state.graph->size();
    // Turns that write cannot be skipped, so it would not help to see such a loop end.
    const auto is_only_long = [&](const Thread& thread) {
      return is_endless(thread) && thread.wait.closes_in && (has_looked || thread.wait.writes);
    };
    if (Thread* thread = is_hang ? first_thread(is_only_long) : nullptr) cut_short(Outcome::TooLong, *thread);
    if (has_looked) return nullptr;
    return &begin_joint_dry_run(is_hang ? full_look_ahead_limit() : look_ahead_limit(), none);
  }
  Thread* next = nullptr;
  for (ThreadId id = 0; id < state.thread_bound; ++id) {
    Thread& thread = state.thread(id);
    const bool is_due = state.some_loop_ends ? is_in_loop(thread)
                                             : matters(thread) && thread.retried_at <= state.confirming_from;
    if (is_due && (next == nullptr || thread.retried_at < next->retried_at)) next = &thread;
  }
  return next == nullptr ? nullptr : &woken(*next, Wake::Retry);
}

Thread* earliest_expiry() {
  Thread* earliest = nullptr;
  for (ThreadId id = 0; id < engine().thread_bound; ++id) {
    Thread& thread = engine().thread(id);
    if (expiry_ns(thread) < (earliest == nullptr ? never_ns : expiry_ns(*earliest))) earliest = &thread;
  }
  return earliest;
}

}  // namespace

bool has_thread_waiting_in_vain() {
  return engine().missed_write != none || first_thread(waits_in_vain) != nullptr;
}

Thread& resolve_quiescence(const Horizon* horizon) {
  Engine& state = engine();
  if (first_thread(is_live) == nullptr) {
    engine().models.judge_end();
    end_execution(Outcome::Complete);
  }
  if (state.reductions.is_void) end_execution(Outcome::Inconsistent);
  const auto is_next = [&](Status status) {
    return [=](const Thread& thread) {
      return thread.status == status && (horizon == nullptr || !horizon->holds(thread));
    };
  };
  if (Thread* thread = next_thread(is_next(Status::Stalled))) return *thread;
  end_if_livelock();
  if (state.is_search && state.confirming_from == none) {
    if (Thread* thread = judge_dropped_turns()) return *thread;
  }
  // Start at a pseudo-random thread: a fixed order could keep one loop from ever seeing what another does.
  const auto any_start = static_cast<ThreadId>(scramble(state.graph->size()) % state.thread_bound);
  if (Thread* thread = first_thread(is_next(Status::Yielding), any_start)) {
    if (horizon != nullptr &&
        first_thread([&](const Thread& other) { return horizon->is_due(other); }) != nullptr)
      note_cut(Cut::Turns);
    return *thread;
  }
  if (first_thread([](const Thread& thread) {
        return thread.status == Status::Discarded || is_held(thread);
      }) != nullptr)
    end_execution(Outcome::Blocked);

  const auto must_stop = [](const Thread& thread) {
    return is_live(thread) && thread.process->fate.is_doomed && !thread.is_dying;
  };
  if (Thread* thread = first_thread(must_stop)) {
    assume("A thread that is waiting when its process ends is stopped only when no other thread can run.");
    return woken(*thread, Wake::Killed);
  }
  Thread* expiring = earliest_expiry();
  Thread* dormant = next_thread([](const Thread& thread) { return thread.status == Status::Dormant; });
  if (Thread* thread =
          first_thread([](const Thread& each) { return is_in_loop(each) && each.wait.is_spurious; })) {
    if (!state.is_search) return *thread;
    if (expiring == nullptr) end_execution(Outcome::Blocked);
  }
  if (Thread* thread = confirm_waits(expiring == nullptr && dormant == nullptr)) return *thread;
  if (dormant != nullptr)
    assume("A thread that has done nothing but sleep for very long runs only when no other can.");
  if (expiring != nullptr) return woken(*expiring, Wake::Deadline);
  if (dormant != nullptr) return *dormant;
  if (first_thread(waits_as_silent) != nullptr) end_with_hang(model::long_silence_message);
  end_with_hang(first_thread(is_endless) != nullptr ? endless_wait_message
                                                    : "every remaining thread waits for ever");
}

void end_if_livelock() {
  Engine& state = engine();
  if (state.unreplayed != 0) return;
  const auto is_cycling = [](const Thread& thread) {
    return is_live(thread) && thread.loops.cycle_from(thread.executed) != none;
  };
  const auto can_go_on = [&](const Thread& thread) {
    if (!is_live(thread)) return false;
    if (thread.process->fate.is_doomed || is_held(thread)) return true;
    const bool is_stuck =
        thread.status == Status::Parked
            ? thread.wait.cell->latest == none
            : thread.status == Status::Waiting && !is_endless(thread) && !thread.wait.is_spurious;
    return !is_cycling(thread) && (!is_stuck || expiry_ns(thread) != never_ns);
  };
  if (first_thread(is_cycling) == nullptr || first_thread(can_go_on) != nullptr) return;
  std::vector<model::Events> turns;
  for (ThreadId id = 0; id < state.thread_bound; ++id) {
    const Thread& thread = state.thread(id);
    if (is_cycling(thread)) turns.push_back(events_since(thread, thread.loops.cycle_from(thread.executed)));
  }
  const model::Livelock cycle =
      judge_cycle(*state.graph, turns, [](EventId id) { return engine().notes[id].is_idle; });
  // A fair scheduler would run a waiter that has an unseen write or watches the cycle, and that may end it.
  const auto gets_a_chance = [&](const Thread& thread) {
    return is_live(thread) && !is_cycling(thread) &&
           (has_unseen_write(thread) ||
            std::ranges::any_of(turns, [&](model::Events turn) { return watches(thread, turn); }));
  };
  const bool is_fair = cycle == model::Livelock::Yes && first_thread(gets_a_chance) == nullptr;
  if (cycle != model::Livelock::No && !is_fair) note_cut(Cut::Livelock);
  // Free the vector first: the execution may end here, without unwinding.
  std::vector<model::Events>().swap(turns);
  if (is_fair) end_with_hang("livelock: threads can make each other retry for ever");
}

}  // namespace shmcheck::sim
