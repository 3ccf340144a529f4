// Takes and restores checkpoints, and estimates where one pays.
#include "shmcheck/sim/run/core/checkpoints.hpp"

#include <algorithm>
#include <cerrno>

#include "shmcheck/sim/run/core/engine.hpp"
#include "shmcheck/sim/run/core/pending_access.hpp"
#include "shmcheck/sim/run/memory/private_memory.hpp"

namespace shmcheck::sim {
namespace {

/// The size limit of one checkpoint, and roughly of all together.
constexpr std::uint64_t most_bytes = 16 * layout::mib;

AddressRange used_stack(const ThreadState& thread) {
  if (!thread.has_begun) return {thread.stack_top, thread.stack_top};
  constexpr std::uint64_t unseen_frames_bytes = 256;
  const std::uint64_t bottom = thread.stack_top + layout::stack_slack + page_bytes - layout::stack.bytes;
  return {std::clamp(thread.gate.lowest_rsp - unseen_frames_bytes, bottom, thread.stack_top),
          thread.stack_top};
}

// Zeroes the stack below the restored frames: leftovers could make a loop look changed in one run only.
void rewind_thread(Thread& thread, const ThreadState& earlier) {
  const AddressRange used = used_stack(thread);
  const std::uint64_t kept_from = earlier.has_begun ? used_stack(earlier).begin : used.end;
  if (used.begin < kept_from) zero_private(used.begin, kept_from - used.begin);
  copy_object(static_cast<ThreadState*>(&thread), earlier);
  if (earlier.status != Status::Absent && !earlier.has_begun) engine().fibers.restart(thread.id);
}

void forget_execution() {
  Engine& state = engine();
  for (ThreadId id = 0; id < state.thread_bound; ++id) {
    Thread& thread = state.thread(id);
    if (thread.status == Status::Absent) continue;
    thread.slot.reset();
    static constexpr ThreadState absent;
    rewind_thread(thread, absent);
  }
  static_cast<ExecutionState&>(state) = {};
  state.shadow.clear();
  state.store.clear();
  forget_execution_locals();
}

std::uint64_t work_done() {
  constexpr std::uint64_t cost_of_event = 12 * layout::kib;
  constexpr std::uint64_t cost_of_access = layout::kib;
  const Engine& state = engine();
  return state.events_run * cost_of_event + state.effort * cost_of_access + state.start_up_cost;
}

void save_range(UndoLog& log, AddressRange range) {
  log.save_bytes(layout::pointer(range.begin), range.end - range.begin);
}

}  // namespace

bool Checkpoints::go_back(EventId unchanged) {
  Engine& state = engine();
  if (unchanged != 0 && unchanged < state.run_bound) {
    Visits& visits = visits_[state.notes[unchanged].spot];
    if (++visits.returns == most_visits) visits.fade();
  }
  if (state.unset.begin_run(state.outcome == Outcome::Revised)) unchanged = 0;
  unchanged_ = unchanged;
  pending_access.work = 0;
  state.finding.steps.clear();
  state.finding.notes.clear();
  state.finding.intervals.clear();
  while (count_ != 0 && checkpoints_[count_ - 1].bound > unchanged) {
    copies_.shrink(checkpoints_[--count_].first_copy);
  }
  has_gone_back_ = count_ != 0;
  if (!has_gone_back_) {
    forget_execution();
    drop_all();
    return false;
  }
  const Checkpoint& latest = checkpoints_[count_ - 1];
  latest_ = latest.number;
  changes_.undo(latest.first_change);
  changes_.shrink(latest.first_change);
  copies_.undo(latest.first_copy);
  return true;
}

[[gnu::noinline]] bool Checkpoints::take(Spot spot) {
  Engine& state = engine();
  // A checkpoint does not hold what is unset.
  if (state.unset.is_following || !is_worth_taking(visits_[spot])) return false;
  running().saved_errno = errno;
  has_gone_back_ = false;
  // Over the limit, start again with this checkpoint: the latest ones save the most work.
  if (copies_.mark() + changes_.mark() > most_bytes) drop_all();
  latest_ = ++taken_;
  if (count_ == checkpoints_.size()) checkpoints_.emplace_back();
  checkpoints_[count_++] = {state.run_bound, latest_, work_done(), copies_.mark(), changes_.mark()};
  state.fibers.call_aside(
      [](void* checkpoints) {
        auto& self = *static_cast<Checkpoints*>(checkpoints);
        self.save_shared_state();
        // Set before the copy, so that both are still marked as saved after a return to this checkpoint.
        running().saved_for = running().process->saved_for = self.latest_;
        self.save_thread(running(), self.copies_);
        self.save_process(*running().process, self.copies_);
      },
      this);
  return has_gone_back_;
}

void Checkpoints::drop_all() {
  count_ = 0;
  copies_.shrink(0);
  changes_.shrink(0);
  latest_ = store_bytes_ = 0;
  work_at_drop_ = work_done();
}

// A checkpoint must cost less than running again from the previous one. Costs are in bytes of copying.
bool Checkpoints::is_worth_taking(Visits visits) {
  constexpr std::uint64_t overhead = 40 * layout::kib;
  const Engine& state = engine();
  const Checkpoint latest = count_ == 0 ? Checkpoint{.work = work_at_drop_} : checkpoints_[count_ - 1];
  // The expected number of uses, in eighths. A prefix that is running again is likely to run once more.
  const unsigned least = state.events_run <= unchanged_ ? 8 : 0;
  const unsigned uses = std::clamp(8U * visits.returns / (visits.passes + 1U), least, 16U);
  const std::uint64_t gain = (work_done() - latest.work) * uses / 8;
  if (gain < overhead) return false;
  const AddressRange stack = used_stack(running());
  std::uint64_t bytes =
      state.arena.used_bytes() + state.shadow.used_bytes() + state.private_bytes + (stack.end - stack.begin);
  if (gain < overhead + std::max<std::uint64_t>(bytes + store_bytes_, changes_.mark() - latest.first_change))
    return false;
  // Asked last, because it can take system calls.
  store_bytes_ = engine().store.bytes_to_save();
  bytes += store_bytes_;
  return gain >= overhead + bytes && bytes <= most_bytes;
}

void Checkpoints::save_shared_state() {
  Engine& state = engine();
  copies_.save(static_cast<ExecutionState&>(state));
  state.arena.save(copies_);
  state.shadow.save(copies_);
  state.store.save(copies_);
}

void Checkpoints::save_thread(Thread& thread, UndoLog& log) const {
  if (count_ == 0) return;
  log.on_undo(thread, static_cast<const ThreadState&>(thread),
              [](Thread& target, const ThreadState& saved) { rewind_thread(target, saved); });
  thread.saved_for = latest_;
  thread.slot.save(log);
  if (!thread.has_begun) return;
  thread.loops.save(log);
  engine().fibers.save(thread.id, log);
  log.save_bytes(layout::pointer(thread.model_locals), local_bytes(Scope::Thread));
}

// Saves all private memory: code without hooks, such as `setjmp`, can write anywhere, even to a peer's stack.
void Checkpoints::save_process(Process& process, UndoLog& log) const {
  if (count_ == 0) return;
  log.save(static_cast<ProcessState&>(process));
  process.saved_for = latest_;
  for_each_process_range(process, [&](AddressRange range) { save_range(log, range); });
  const std::uint64_t locals_bytes = process.image->program().thread_locals.p_memsz;
  for (const ThreadId id : process.slots) {
    const Thread& thread = engine().thread(id);
    if (!thread.has_begun || (thread.status == Status::Ended && id != process.id)) continue;
    save_range(log, used_stack(thread));
    log.save_bytes(layout::pointer(thread.program_locals), locals_bytes);
  }
}

}  // namespace shmcheck::sim
