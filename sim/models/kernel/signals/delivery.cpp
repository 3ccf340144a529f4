// Takes a thread's signals, and runs their handlers on its stack.
#include <ucontext.h>

#include <cstring>

#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/models/kernel/processes/table.hpp"
#include "shmcheck/sim/models/kernel/signals/state.hpp"

namespace shmcheck::sim {
namespace signals {
namespace {

ThreadLocal<std::optional<SignalSet>> own_mask_after_handler;
/// The thread is in `with_ignored_signals`.
ThreadLocal<bool> is_settling;

/// A process with one thread need not look for what it ignores until that changes.
SignalSet signals_to_look_for() {
  const SignalSet unblocked = live_signals() & ~signal_mask();
  return unblocked == 0 || process_is_threaded() || is_settling.get() ? unblocked
                                                                      : unblocked & ~ignored_signals();
}

/// For when the mask or an action is about to change: an ignored signal must not stay pending beyond that.
void with_ignored_signals(FunctionRef<void()> work) {
  const bool was_settling = std::exchange(is_settling.get(), true);
  work();
  is_settling.get() = was_settling;
}

void run_handler(const Action& action, const SignalInfo& info, bool is_asynchronous) {
  SignalSet mask_after = std::exchange(mask_after_handler(), std::nullopt).value_or(signal_mask());
  if (action.has(SA_RESETHAND)) exchange_action(info.signal, {SIG_DFL, action.mask, action.flags});
  set_signal_mask(signal_mask() | action.mask | (action.has(SA_NODEFER) ? 0 : bit_of_signal(info.signal)));
  // Linux sets up a frame for each pending signal before any handler runs, so the last runs first.
  take_interruptions();
  const bool was_settling = std::exchange(is_settling.get(), false);
  enter_handler(is_asynchronous);
  const auto* handler = reinterpret_cast<const void*>(action.handler);
  if (action.has(SA_SIGINFO)) {
    note_status_seen(info);
    const auto* details = new (heap_allocate(sizeof(siginfo_t))) siginfo_t(to_siginfo(info));
    auto* context = new (heap_allocate(sizeof(ucontext_t))) ucontext_t{.uc_sigmask = {{mask_after}}};
    call_program(handler, info.signal, layout::address(details), layout::address(context));
    mask_after = context->uc_sigmask.__val[0] & ~unblockable;
  } else {
    call_program(handler, info.signal);
  }
  // A signal that the returning mask blocks can still interrupt this handler's last steps.
  if ((mask_after & ~signal_mask() & live_signals()) != 0) settle_signals();
  leave_handler(is_asynchronous);
  is_settling.get() = was_settling;
  set_signal_mask(mask_after);
}

Handled take_signals(Look look) {
  Handled handled = Handled::Nothing;
  for (;; look = Look::InKernel) {
    const Pending pending = find_pending(signals_to_look_for(), look);
    if (pending.cell == nullptr) return handled;
    begin_step("signal");
    describe("{}", name_of(pending.signal));
    const std::optional<SignalInfo> info = take_pending(pending);
    // The first handler decides whether the call restarts.
    const Handled now = info ? act_on(*info, true) : Handled::Nothing;
    if (handled == Handled::Nothing) handled = now;
  }
}

}  // namespace

std::optional<SignalSet>& mask_after_handler() { return own_mask_after_handler.get(); }

void settle_signals() {
  with_ignored_signals([] { take_interruptions(); });
}

Handled act_on(const SignalInfo& info, bool is_asynchronous) {
  const Action action = action_of(info.signal);
  if (action.ignores(info.signal)) {
    if (is_asynchronous) describe("{}, which is ignored", name_of(info.signal));
    return Handled::Nothing;
  }
  if (action.handler != SIG_DFL) {
    run_handler(action, info, is_asynchronous);
    return action.has(SA_RESTART) ? Handled::WithRestart : Handled::WithoutRestart;
  }
  if (holds(stopping, info.signal)) unsupported(text("stopping a process by {}", name_of(info.signal)));
  const bool is_own = info.code != SI_TIMER && info.sender == pid_of(this_process());
  if (is_own) end_if_death_is_tested(info.signal);
  if (info.signal == SIGABRT && is_own) end_with_finding(model::BugKind::Assertion, "SIGABRT was raised");
  die_by_signal(info.signal, !is_own);
}

void note_status_seen(const SignalInfo& info) {
  if (info.signal == SIGCHLD && info.code > 0)
    note_end_noticed(static_cast<ProcessId>(info.sender - first_pid));
}

siginfo_t to_siginfo(const SignalInfo& info) {
  siginfo_t details{.si_signo = info.signal, .si_code = info.code};
  if (info.code == SI_KERNEL) return details;
  if ((info.signal == SIGSEGV || info.signal == SIGBUS) && info.code > 0) {
    details.si_addr = layout::pointer(info.value);
    return details;
  }
  details.si_pid = info.sender;
  if (info.code != SI_TIMER) details.si_uid = owner_id;
  details.si_value.sival_ptr = layout::pointer(info.value);
  if (info.code > 0) details.si_status = info.status;
  return details;
}

std::string_view name_of(int signal) {
  const char* name = sigabbrev_np(signal);
  return name != nullptr ? text("SIG{}", name) : text("signal {}", signal);
}

}  // namespace signals

using namespace signals;

bool is_interruptible() { return can_be_paused() || signals_to_look_for() != 0; }

bool handle_fault(int signal, std::uint64_t address) {
  const Action action = action_of(signal);
  if (action.handler == SIG_DFL || action.handler == SIG_IGN || holds(signal_mask(), signal)) return false;
  begin_step("signal");
  describe("{} at address {:#x}", name_of(signal), address);
  const int code = signal == SIGBUS ? int{BUS_ADRERR} : int{SEGV_ACCERR};
  run_handler(action, {.signal = signal, .code = code, .value = address}, false);
  return true;
}

bool has_interruption() {
  return (can_be_paused() && is_asked_to_pause()) || find_pending(signals_to_look_for()).cell != nullptr;
}

Handled serve_interruptions(Look look) {
  while (can_be_paused() && is_asked_to_pause()) pause_for_fork();
  return take_signals(look);
}

void with_signal_mask(std::optional<SignalSet> mask, FunctionRef<void()> wait) {
  if (!mask) return wait();
  settle_signals();
  const SignalSet before = signal_mask();
  listen_for(*mask & ~ignored_by_default);
  mask_after_handler() = before;
  set_signal_mask(*mask);
  with_ignored_signals(wait);
  // A handler has put the mask back already.
  if (std::exchange(mask_after_handler(), std::nullopt)) set_signal_mask(before);
}

void add_signal_imports(Imports& imports) {
  for (const auto add : {add_action_calls, add_sending_calls, add_waiting_calls, add_timer_calls})
    add(imports);
}

}  // namespace shmcheck::sim
