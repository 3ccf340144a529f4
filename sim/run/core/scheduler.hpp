// Which thread runs: the graph's events are replayed first, and then the strategy chooses.
#pragma once

#include "shmcheck/sim/run/core/engine.hpp"

namespace shmcheck::sim {

/// The event of the graph that `thread` has to run next; `none` if it has run them all.
inline EventId recorded_next(const Thread& thread) {
  if (engine().unreplayed == 0) return none;
  const std::span<const EventId> events = engine().graph->events_of(thread.id);
  return thread.executed < events.size() ? events[thread.executed] : none;
}

/// Lets the graph or the strategy choose a thread, and returns when that is the running one.
void reschedule();
/// Sets why the thread, which is about to be chosen, stops waiting.
void set_wake(Thread& thread, Wake wake);
/// Stops the running thread if the graph says that it is killed here.
void stop_if_recorded();

/// Returns when no other thread will run before the running one's next event. Only then is it safe to look at
/// what they have done.
inline void wait_for_turn() {
  Thread& self = running();
  if (self.is_scheduled) return;
  if (!rarely(engine().burst != 0)) return reschedule();
  --engine().burst;
  self.is_scheduled = true;
}

/// Returns when the running thread may run its next event.
inline void get_scheduled() {
  wait_for_turn();
  running().is_scheduled = false;
  if (rarely(engine().graph->frozen_bound() != 0) && engine().unreplayed != 0) stop_if_recorded();
}

/// `get_scheduled` for the write of an RMW. Other threads run between its read and write only after a
/// revisit.
inline void get_scheduled_for_update() {
  if (engine().unreplayed != 0 && recorded_next(running()) == none) get_scheduled();
}

/// Lets other threads run until the wait is over, and returns why it ended.
Wake suspend(Status status, const Wait& wait = {});

/// Waits until `cell.latest` is set. If that never happens, the execution is blocked: the reduction that
/// holds the thread has another that stands for it.
inline void hold_until(const Cell& cell) {
  suspend(Status::Parked, {.first_watched = running().executed, .cell = &cell, .is_held = true});
}

[[noreturn]] void retire(Status status);

[[noreturn]] void end_execution(Outcome outcome);

/// Ends the run, so that the graph is run again from event `first` on.
[[noreturn]] void revise(EventId first);

/// Ends the run, so that the same execution is run again from its start.
[[noreturn]] void start_over();

/// Ends the check as unsupported, because the program did not repeat the graph's events.
[[noreturn]] void diverged();

/// Lets other threads run after very many plain accesses or sleeps in a row, as the thread may be polling.
void stall();
inline constexpr std::uint32_t accesses_per_stall = 1 << 16;
inline bool is_about_to_stall(const Thread& thread) {
  return rarely((thread.plain_accesses + 1) % accesses_per_stall == 0);
}
inline void count_plain_access(Thread& thread) {
  const bool stalls = is_about_to_stall(thread);
  ++engine().effort;
  ++thread.plain_accesses;
  if (stalls) stall();
}

/// Called outside the fibers: runs the execution, beginning with thread `first`.
void run_threads(Thread& first);

/// Called outside the fibers, at the start of an execution.
void create_rank(std::uint32_t rank);

/// `spawn_thread`, with the order of the write that the new thread begins by reading.
ThreadId spawn_thread_with(Order order, void (*body)(void*), void* argument);

void thread_entry();

}  // namespace shmcheck::sim
