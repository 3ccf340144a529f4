// Signal actions and masks.
#include <cerrno>
#include <cstring>
#include <map>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/reductions.hpp"
#include "shmcheck/sim/models/kernel/fail_with.hpp"
#include "shmcheck/sim/models/kernel/processes/table.hpp"
#include "shmcheck/sim/models/kernel/signals/state.hpp"

namespace shmcheck::sim {
namespace signals {
namespace {

struct Actions {
  /// Interned `Action`s. They are read and written by events only if `are_actions_shared`.
  std::pmr::map<int, Cell> by_signal{arena()};
  /// As the first thread has left them before there were others.
  SignalSet ignored = ignored_by_default;
};

struct AllActions {
  std::pmr::map<ProcessId, Actions> by_process{arena()};
};

ExecutionLocal<AllActions> all_actions;
ThreadLocal<SignalSet> blocked;
/// Handlers run on the thread's own stack, so this is only remembered.
ThreadLocal<stack_t> alternate_stack;

Actions& actions_of(ProcessId process) { return all_actions.get().by_process[process]; }
bool are_actions_shared() { return process_is_threaded() && interruptions().has_signals(); }

Action action_in(Value value) {
  Action action;
  if (value != 0) std::memcpy(&action, interned(value).data(), sizeof action);
  return action;
}

Value value_of(const Action& action) { return intern(std::as_bytes(std::span(&action, 1))); }

Value policy_for(const Action& action) {
  return static_cast<Value>(action.handler == SIG_IGN  ? ChildPolicy::Ignores
                            : action.has(SA_NOCLDWAIT) ? ChildPolicy::Reaps
                                                       : ChildPolicy::LeavesZombies);
}

void note_action(Actions& actions, int signal, const Action& action) {
  actions.ignored &= ~bit_of_signal(signal);
  if (action.ignores(signal)) actions.ignored |= bit_of_signal(signal);
}

int change_action(int signal, const Action* action, Action& old) {
  if (!is_signal(signal) || (holds(unblockable, signal) && (action != nullptr || signal >= __SIGRTMIN)))
    return fail_with(EINVAL);
  if (process_is_threaded()) keep_all_orders();
  if (action == nullptr) return old = action_of(signal), 0;
  const bool changes_nothing =
      action->handler == SIG_IGN && signal != SIGCHLD && holds(ignored_by_default, signal);
  if ((action->handler != SIG_DFL && !changes_nothing) || action->has(SA_NOCLDWAIT))
    listen_for(bit_of_signal(signal));
  if (holds(live_signals(), signal)) {
    settle_signals();
    begin_step("sigaction");
    describe("({}, {})", name_of(signal),
             action->handler == SIG_DFL   ? "SIG_DFL"
             : action->handler == SIG_IGN ? "SIG_IGN"
                                          : "a handler");
  }
  old = exchange_action(signal, *action);
  if (action->ignores(signal)) drop_pending(signal);
  return 0;
}

int model_sigaction(int signal, const struct sigaction* given, struct sigaction* previous) {
  Action action;
  if (given != nullptr) {
    check_read(given, sizeof *given, "sigaction");
    check_set(&given->sa_handler, sizeof given->sa_handler, "sigaction");
    action = {given->sa_handler, given->sa_mask.__val[0] & ~unblockable,
              static_cast<std::uint32_t>(given->sa_flags)};
  }
  Action old;
  if (change_action(signal, given == nullptr ? nullptr : &action, old) != 0) return -1;
  if (previous == nullptr) return 0;
  struct sigaction result {};
  result.sa_handler = old.handler;
  result.sa_mask.__val[0] = old.mask;
  result.sa_flags = static_cast<int>(old.flags);
  write_object(previous, result, "sigaction");
  return 0;
}

template <std::uint32_t Flags>
sighandler_t set_handler(int signal, sighandler_t handler) {
  if (handler == SIG_ERR || !is_signal(signal)) return fail_with(EINVAL), SIG_ERR;
  const Action action{handler, (Flags & SA_NODEFER) != 0 ? 0 : bit_of_signal(signal), Flags};
  Action old;
  return change_action(signal, &action, old) == 0 ? old.handler : SIG_ERR;
}

/// Returns an error number, as `pthread_sigmask` does.
int change_thread_mask(int how, const sigset_t* set, sigset_t* old) {
  const SignalSet before = signal_mask();
  const SignalSet given = set == nullptr ? 0 : read_signal_set(set, "sigprocmask");
  if (set != nullptr && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) return EINVAL;
  const SignalSet mask = set == nullptr || how == SIG_BLOCK ? before | given
                         : how == SIG_UNBLOCK               ? before & ~given
                                                            : given;
  if (old != nullptr) {
    check_write(old, sizeof before, "sigprocmask");
    old->__val[0] = before;
  }
  listen_for(mask & ~ignored_by_default);
  const SignalSet changed = (mask ^ before) & live_signals();
  if ((changed & mask) != 0) settle_signals();
  set_signal_mask(mask);
  if (changed == 0) return 0;
  finish_pending_access();
  begin_step("sigprocmask");
  describe("({} {})", (changed & mask) != 0 ? "blocks" : "unblocks",
           name_of(std::countr_zero((changed & mask) != 0 ? changed & mask : changed) + 1));
  if ((changed & before) != 0) settle_signals();
  return 0;
}

int change_mask(int how, const sigset_t* set, sigset_t* old) {
  const int error = change_thread_mask(how, set, old);
  return error == 0 ? 0 : fail_with(error);
}

int model_sigaltstack(const stack_t* given, stack_t* old) {
  constexpr std::size_t least_bytes = 2048;
  stack_t& own = alternate_stack.get();
  const stack_t before = own.ss_size == 0 ? stack_t{.ss_flags = SS_DISABLE} : own;
  if (given != nullptr) {
    const stack_t wanted = read_object(given, "sigaltstack");
    if ((wanted.ss_flags & ~(SS_DISABLE | SS_ONSTACK)) != 0) unsupported("sigaltstack with SS_AUTODISARM");
    if (wanted.ss_flags != SS_DISABLE && wanted.ss_size < least_bytes) return fail_with(ENOMEM);
    own = wanted.ss_flags == SS_DISABLE ? stack_t{} : stack_t{wanted.ss_sp, 0, wanted.ss_size};
    assume("A signal handler runs on its thread's own stack, also with SA_ONSTACK.");
  }
  if (old != nullptr) write_object(old, before, "sigaltstack");
  return 0;
}

// glibc's own functions on sets take its 1,024 bits for set, of which a program need fill only those of
// signals.
template <int (*Change)(sigset_t*, int)>
int change_set(sigset_t* set, int signal) {
  check_write(set, sizeof(SignalSet), "sigaddset");
  return Change(set, signal);
}

template <int (*Fill)(sigset_t*)>
int fill_set(sigset_t* set) {
  write_object(set, sigset_t{}, "sigemptyset");
  return Fill(set);
}

int is_in_set(const sigset_t* set, int signal) {
  check_read(set, sizeof(SignalSet), "sigismember");
  return sigismember(set, signal);
}

}  // namespace

Action action_of(int signal) {
  if (!all_actions.is_made() && !are_actions_shared()) return {};
  Cell& cell = actions_of(this_process()).by_signal[signal];
  return action_in(are_actions_shared() ? load(cell, Order::Acquire) : cell.initial);
}

Action exchange_action(int signal, const Action& action) {
  Actions& actions = actions_of(this_process());
  Cell& cell = actions.by_signal[signal];
  const Value value = value_of(action);
  const Action old = action_in(
      are_actions_shared() ? update(cell, Order::AcquireRelease, [&](Value) { return std::optional(value); })
                           : std::exchange(cell.initial, value));
  if (!process_is_threaded()) note_action(actions, signal, action);
  if (signal == SIGCHLD && holds(live_signals(), SIGCHLD) && policy_for(old) != policy_for(action))
    store(child_policy(process_identity()), policy_for(action));
  return old;
}

SignalSet ignored_signals() { return actions_of(this_process()).ignored; }

void add_action_calls(Imports& imports) {
  imports.model("sigaction", model_sigaction);
  imports.model({"signal", "bsd_signal"}, set_handler<SA_RESTART>);
  imports.model({"__sysv_signal", "sysv_signal"}, set_handler<SA_RESETHAND | SA_NODEFER>);
  imports.model("sigprocmask", change_mask);
  imports.model("pthread_sigmask", change_thread_mask);
  imports.model("sigaltstack", model_sigaltstack);
  imports.model("sigemptyset", fill_set<sigemptyset>);
  imports.model("sigfillset", fill_set<sigfillset>);
  imports.model("sigaddset", change_set<sigaddset>);
  imports.model("sigdelset", change_set<sigdelset>);
  imports.model("sigismember", is_in_set);
  imports.host("__libc_current_sigrtmin", __libc_current_sigrtmin);
  imports.host("__libc_current_sigrtmax", __libc_current_sigrtmax);
}

}  // namespace signals

using namespace signals;

SignalSet signal_mask() { return blocked.get(); }
void set_signal_mask(SignalSet mask) { blocked.get() = mask; }

SignalSet read_signal_set(const sigset_t* set, std::string_view operation) {
  check_read(set, sizeof(SignalSet), operation);
  check_set(set, sizeof(SignalSet), operation);
  return set->__val[0] & ~unblockable;
}

// The caller's other threads have ended or are paused, so all their writes are in its past.
void pass_on_actions(ProcessId child, bool is_new_program, SignalSet to_default) {
  if (!all_actions.is_made()) return;
  Actions& inherited = actions_of(child);
  for (const auto& [signal, cell] : actions_of(this_process()).by_signal) {
    Action action = action_in(final_value(cell));
    if (is_new_program)
      action = {action.handler == SIG_IGN && !holds(to_default, signal) ? SIG_IGN : SIG_DFL};
    inherited.by_signal[signal].initial = value_of(action);
    note_action(inherited, signal, action);
    if (signal == SIGCHLD) child_policy(child).initial = policy_for(action);
  }
}

}  // namespace shmcheck::sim
