// The ways in which a model blocks.
#include "shmcheck/sim/api/clock.hpp"
#include "shmcheck/sim/run/core/events.hpp"
#include "shmcheck/sim/run/core/interruptions.hpp"
#include "shmcheck/sim/run/core/lag.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/waiting/cuts.hpp"

namespace shmcheck::sim {
namespace {

WaitEnd time_out(const Patience& patience) {
  running().time_ns = std::max(running().time_ns, *patience.deadline_ns);
  return WaitEnd::TimedOut;
}

/// Whether the wait ends at once, by a past deadline or a fault. `Done` means that the thread has to wait.
WaitEnd end_early(const Patience& patience) {
  if (patience.deadline_ns && *patience.deadline_ns <= running().time_ns) return WaitEnd::TimedOut;
  if (patience.deadline_ns && !fault_enabled(model::Fault::Timeouts)) {
    assume(
        "A timed wait expires only when every other thread waits or is asleep until later, and every write "
        "has then reached every thread.");
  }
  if (patience.deadline_ns &&
      inject(model::Fault::Timeouts, "the wait times out while its peer is only slow")) {
    return time_out(patience);
  }
  if (patience.interruptible && inject(model::Fault::Eintr, "the wait ends early"))
    return WaitEnd::Interrupted;
  return WaitEnd::Done;
}

/// Skipped reads are not in the graph, so a wait would have nothing to watch. Dry runs need no watched reads.
bool must_stop_skipping(const Patience& patience) {
  const Loops& loops = running().loops;
  return loops.is_skipping() && !engine().is_joint_dry_run && !(loops.is_dry() && patience.deadline_ns);
}

std::optional<std::uint64_t> slept_at_deadline_ns(const Patience& patience) {
  if (!patience.deadline_ns) return std::nullopt;
  const Thread& self = running();
  return self.slept_ns +
         std::min(*patience.deadline_ns - std::min(*patience.deadline_ns, self.time_ns), end_of_time_ns);
}

/// Suspends the thread, and returns false if the wait timed out.
bool block(Status status, Wait wait, const Patience& patience) {
  Thread& self = running();
  if (!patience.deadline_ns) return suspend(status, wait) != Wake::Deadline;
  wait.deadline_ns = slept_at_deadline_ns(patience);
  wait.is_periodic |= self.loops.periodic_from() != none;
  if (suspend(status, wait) != Wake::Deadline) return true;
  sleep_until_ns(*wait.deadline_ns);
  return false;
}

bool looks_for_interruptions(const Patience& patience) {
  return engine().has_interruptions && patience.on_signal != OnSignal::Ignores && !running().is_dying &&
         engine().models.is_interruptible();
}

/// Whether the wait ends because of the interruption that has come. `Done` means that it goes on.
WaitEnd end_by_interruption(const Patience& patience) {
  if (patience.on_signal == OnSignal::Returns) return WaitEnd::Signalled;
  const Handled handled = serve_waiting_thread();
  if (handled == Handled::Cancelled) return WaitEnd::Interrupted;
  const bool restarts =
      handled == Handled::WithRestart && patience.on_signal == OnSignal::MayRestart && !patience.deadline_ns;
  return handled == Handled::Nothing || restarts || !patience.interruptible ? WaitEnd::Done
                                                                            : WaitEnd::Interrupted;
}

}  // namespace

WaitEnd await(FunctionRef<bool()> attempt, const Patience& patience) {
  Thread& self = running();
  // A dry run lets a wait expire only if the wait began inside it.
  const bool is_dry = self.loops.is_dry();
  for (;;) {
    const std::uint32_t first = self.executed;
    // In this order, a call is not interrupted if what it waits for came before the signal.
    const bool is_interrupted = looks_for_interruptions(patience) && engine().models.has_interruption();
    if (attempt()) return WaitEnd::Done;
    if (is_interrupted) {
      if (const WaitEnd end = end_by_interruption(patience); end != WaitEnd::Done) return end;
      continue;
    }
    if (const WaitEnd end = end_early(patience); end != WaitEnd::Done) return end;
    if (must_stop_skipping(patience)) {
      self.loops.stop_skipping();
    } else if (!block(Status::Waiting,
                      {.first_watched = first, .is_periodic = is_dry && patience.deadline_ns}, patience)) {
      return time_out(patience);
    }
  }
}

WaitEnd await_once(Cell& cell, Value& value, const Patience& patience, Order order) {
  if (looks_for_interruptions(patience))
    return await([&] { return (value = load(cell, order)) != 0; }, patience);
  if (const WaitEnd end = end_early(patience); end != WaitEnd::Done) return end;
  if (cell.latest == none) {
    if (must_stop_skipping(patience)) running().loops.stop_skipping();
    if (!block(Status::Parked,
               {.first_watched = running().executed,
                .cell = &cell,
                .is_periodic = running().loops.is_dry() && patience.deadline_ns},
               patience))
      return time_out(patience);
  }
  value = load_once(cell, order);
  return WaitEnd::Done;
}

bool wakes_spuriously(const Patience& patience) {
  finish_pending_access();
  const Wait sleep{.deadline_ns = slept_at_deadline_ns(patience), .is_asleep = true};
  running().loops.arrive(golden_gamma, &sleep);
  const bool has_run_out = patience.deadline_ns && *patience.deadline_ns <= running().time_ns;
  if (has_run_out) return false;
  if (run_spurious_choice(true, "the wait ends for no reason, as the language allows")) return true;
  note_wait_to_watch();
  return false;
}

void discard_execution() {
  running().loops.stop_skipping();
  retire(Status::Discarded);
}

void discard_if_searching() {
  if (engine().is_search) discard_execution();
}

}  // namespace shmcheck::sim
