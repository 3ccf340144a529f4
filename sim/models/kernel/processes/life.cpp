// How a process and its threads end.
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/models/kernel/futexes/futexes.hpp"
#include "shmcheck/sim/models/kernel/futexes/wait_queue.hpp"
#include "shmcheck/sim/models/kernel/processes/table.hpp"
#include "shmcheck/sim/models/kernel/signals.hpp"
#include "shmcheck/sim/models/kernel/timers.hpp"

namespace shmcheck::sim {
namespace {

// The bits of `Fate::doom`: the wait status that the process ends with, and flags.
constexpr Value status_mask = 0xffff;
constexpr Value doomed = 1 << 16;
constexpr Value by_fault = 1 << 17;
constexpr Value by_other_process = 1 << 18;
/// One of the process's threads has taken on the work of ending it.
constexpr Value claimed = 1 << 19;

void await_threads(ThreadId root) {
  if (root != thread_key()) await_once(task(root).ended);
  // `root` has ended or is the caller, so its list of spawned threads is final.
  for (const ThreadId thread : threads_spawned_by(root)) await_threads(thread);
}

[[noreturn]] void end_sibling() {
  store(task(thread_key()).ended, 1, Order::Release);
  end_thread();
}

/// As in a container, the new process may get the same pid. That is a choice only if the program knew it.
void restart_rank() {
  const ProcessId dead = this_process();
  const bool keeps_pid = task(dead).is_disclosed && choose(2) == 1;
  Task& restarted = task(spawn_rank_again());
  if (!keeps_pid) return;
  restarted.pid = pid_of(dead);
  restarted.is_disclosed = true;
}

/// The parent cannot see the end without the signal, or the signal without the end.
void become_zombie(Cell& life, int status) {
  bool is_reaped = false;
  if (parent_process() != model::none && must_tell_parent()) {
    store(life, ending_life);
    is_reaped = tell_parent(status);
  }
  store(life, life_value(is_reaped ? Life::Reaped : Life::Zombie, status), Order::Release);
}

void announce_death(Value doom) {
  const bool is_rank = parent_process() == model::none;
  const auto status = static_cast<int>(doom & status_mask);
  Cell& life = process_task(process_identity()).life;
  end_timers(false);
  close_all_descriptors();
  if (is_rank) process_hooks.on_rank_end();
  become_zombie(life, status);
  if (is_rank && can_observe_reaping()) {
    begin_call("reaped", Visibility::Observes);
    describe("by the launcher");
    store(life, life_value(Life::Reaped, status), Order::Release);
  }
  if (is_rank && (doom & by_fault) != 0 && inject(model::Fault::Restart, "the rank is started again"))
    restart_rank();
  fate_of(this_process()).has_ended = true;
}

void abandon_own_state(bool is_cut_short) {
  WaitQueue::abandon();
  process_hooks.on_thread_killed(is_cut_short);
  abandon_robust_list();
}

/// The first thread to get here decides the status, waits for the others and ends the process.
[[noreturn]] void meet_doom(Value doom) {
  Fate& fate = fate_of(this_process());
  begin_dying();
  begin_call(WIFEXITED(static_cast<int>(doom & status_mask)) ? "exit" : "killed", Visibility::Observes);
  Value earlier = 0;
  const bool has_siblings = !is_last_thread();
  if (has_siblings || fate.is_killable) {
    earlier = update(fate.doom, Order::Relaxed, [&](Value old) {
      return (old & claimed) != 0 ? std::nullopt : std::optional((old != 0 ? old : doom) | claimed);
    });
    fate.is_doomed = true;
    if (earlier != 0) doom = earlier;
  }
  const auto status = static_cast<int>(doom & status_mask);
  WIFEXITED(status) ? describe("({})", WEXITSTATUS(status))
                    : describe("by SIG{}", sigabbrev_np(WTERMSIG(status)));
  const bool is_killed = (doom & by_other_process) != 0;
  if ((earlier & claimed) == 0) {
    process_task(process_identity()).ending = this_moment();
    note_own_end(status, is_killed);
  }
  abandon_own_state(earlier != 0 || (doom & (by_fault | by_other_process)) != 0);
  if ((earlier & claimed) != 0) end_sibling();
  if (has_siblings) await_threads(this_process());
  announce_death(doom);
  end_thread();
}

[[noreturn]] void end_process_by(int status, Value cause) {
  if (status != 0 && parent_process() == model::none && !fault_fired()) {
    end_with_finding(model::BugKind::ExitStatus,
                     WIFEXITED(status)
                         ? text("rank {} exits with status {}", this_rank(), WEXITSTATUS(status))
                         : text("rank {} ends by SIG{}", this_rank(), sigabbrev_np(WTERMSIG(status))));
  }
  if (status == 0 && parent_process() == model::none && !fault_fired()) process_hooks.on_clean_exit();
  meet_doom(doomed | cause | static_cast<Value>(status));
}

}  // namespace

Cell& end_of_thread(ThreadId thread) { return task(thread).ended; }

void exit_thread() {
  finish_pending_access();
  abandon_robust_list();
  if (thread_key() != this_process()) end_sibling();
  // The thread is gone for the program, so it takes no more signals.
  set_signal_mask(~bit_of_signal(SIGKILL));
  await_threads(thread_key());
}

void end_other_threads_for_exec() {
  Fate& fate = fate_of(this_process());
  const bool has_siblings = !is_last_thread();
  if (has_siblings || fate.is_killable) {
    const auto claim = [](Value old) {
      return old == 0 ? std::optional(doomed | claimed | SIGKILL) : std::nullopt;
    };
    if (update(fate.doom, Order::Relaxed, claim) != 0) stop_doomed_thread();
    fate.is_doomed = true;
  }
  begin_dying();
  abandon_own_state(false);
  if (has_siblings) await_threads(this_process());
}

void end_process(int status) {
  finish_pending_access();
  take_interruptions();
  end_process_by(status, 0);
}

void die_by_signal(int signal, bool is_sent) {
  end_process_by(W_EXITCODE(0, signal), is_sent ? by_other_process : 0);
}

void crash_process() { meet_doom(doomed | by_fault | W_EXITCODE(0, SIGKILL)); }

void stop_doomed_thread() { meet_doom(doomed | W_EXITCODE(0, SIGKILL)); }

void send_fatal_signal(ProcessId id, int signal) {
  Fate& fate = fate_of(id);
  const Value doom = doomed | by_other_process | static_cast<Value>(W_EXITCODE(0, signal));
  update(fate.doom, Order::Relaxed, [&](Value old) { return old == 0 ? std::optional(doom) : std::nullopt; });
  fate.is_doomed = true;
}

Value whole_life(Value life) {
  if (life == ending_life) discard_execution();
  return life;
}

Life observe_life(ProcessId process) {
  return life_of(whole_life(load(process_task(process).life, Order::Acquire)));
}

}  // namespace shmcheck::sim
