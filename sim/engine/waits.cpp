// The ways in which a model blocks.
#include "shmcheck/sim/engine/events.hpp"
#include "shmcheck/sim/engine/scheduler.hpp"

namespace shmcheck::sim {
namespace {

WaitEnd time_out(const Patience& patience) {
  running().time_ns = std::max(running().time_ns, *patience.deadline_ns);
  return WaitEnd::TimedOut;
}

/// `Done` if the thread really has to wait.
WaitEnd end_early(const Patience& patience) {
  if (patience.deadline_ns && *patience.deadline_ns <= running().time_ns) return WaitEnd::TimedOut;
  if (patience.deadline_ns && !fault_enabled(model::Fault::Timeouts)) {
    assume(
        "A timed wait expires only when no other thread can run, and every write has reached every thread.");
  }
  if (patience.deadline_ns &&
      inject(model::Fault::Timeouts, "the wait times out while its peer is only slow")) {
    return time_out(patience);
  }
  if (patience.interruptible && inject(model::Fault::Eintr, "the wait ends early"))
    return WaitEnd::Interrupted;
  return WaitEnd::Done;
}

}  // namespace

WaitEnd await(FunctionRef<bool()> attempt, const Patience& patience) {
  Thread& self = running();
  for (;;) {
    const std::uint32_t first = self.executed;
    if (attempt()) return WaitEnd::Done;
    if (const WaitEnd end = end_early(patience); end != WaitEnd::Done) return end;
    // Reads that were only repeated are not in the graph, so there would be nothing to watch.
    if (self.loops.is_repeating()) {
      self.loops.stop_repeating();
      continue;
    }
    const Wait wait{.first_watched = first, .deadline_ns = patience.deadline_ns};
    if (suspend(Status::Waiting, wait) == Expiry::Deadline) return time_out(patience);
  }
}

WaitEnd await_once(Cell& cell, Value& value, const Patience& patience) {
  if (const WaitEnd end = end_early(patience); end != WaitEnd::Done) return end;
  if (cell.latest == model::none) {
    running().loops.stop_repeating();
    const Wait wait{.cell = &cell, .deadline_ns = patience.deadline_ns};
    if (suspend(Status::Sleeping, wait) == Expiry::Deadline) return time_out(patience);
  }
  value = load_once(cell);
  return WaitEnd::Done;
}

void discard_execution() { retire(Status::Discarded); }

}  // namespace shmcheck::sim
