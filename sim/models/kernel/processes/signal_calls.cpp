// Signal actions, masks, and the signals that a program sends. No signal arrives from outside the job.
#include <cerrno>
#include <csignal>
#include <cstring>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/models/kernel/fail_with.hpp"
#include "shmcheck/sim/models/kernel/processes/table.hpp"

namespace shmcheck::sim {
namespace {

struct Actions {
  /// `NSIG` actions, allocated when the first is set.
  struct sigaction* table;
};

ProcessLocal<Actions> actions;
ThreadLocal<std::uint64_t> blocked;
ThreadLocal<std::optional<bool>> may_signal_init;

constexpr std::uint64_t bit_of(int signal) { return std::uint64_t{1} << (signal - 1); }
bool is_signal(int signal) { return signal > 0 && signal < NSIG; }
bool is_fixed(int signal) { return signal == SIGKILL || signal == SIGSTOP; }
bool is_ignored_by_default(int signal) {
  return signal == SIGCHLD || signal == SIGURG || signal == SIGWINCH || signal == SIGCONT;
}
bool stops(int signal) {
  return signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

struct sigaction action_of(int signal) {
  const struct sigaction* table = actions.get().table;
  return table == nullptr ? (struct sigaction){} : table[signal];
}

int set_action(int signal, const struct sigaction* action, struct sigaction* old) {
  if (!is_signal(signal) || (action != nullptr && is_fixed(signal))) return fail_with(EINVAL);
  if (old != nullptr) write_object(old, action_of(signal), "sigaction");
  if (action == nullptr) return 0;
  struct sigaction*& table = actions.get().table;
  if (table == nullptr) table = static_cast<struct sigaction*>(heap_allocate(NSIG * sizeof *table));
  table[signal] = read_object(action, "sigaction");
  if (action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN)
    assume("Signal handlers run only when a process signals itself, and with no further signal blocked.");
  return 0;
}

sighandler_t set_handler(int signal, sighandler_t handler) {
  struct sigaction action {};
  action.sa_handler = handler;
  const sighandler_t old = is_signal(signal) ? action_of(signal).sa_handler : SIG_ERR;
  return set_action(signal, &action, nullptr) == 0 ? old : SIG_ERR;
}

/// Returns an error number, as `pthread_sigmask` does.
int set_thread_mask(int how, const sigset_t* set, sigset_t* old) {
  std::uint64_t& mask = blocked.get();
  const std::uint64_t before = mask;
  if (set != nullptr) {
    const std::uint64_t given = read_object(set, "sigprocmask").__val[0];
    if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) return EINVAL;
    mask = how == SIG_BLOCK ? mask | given : how == SIG_UNBLOCK ? mask & ~given : given;
    // Nothing blocks these. The last two are glibc's own.
    mask &= ~(bit_of(SIGKILL) | bit_of(SIGSTOP) | bit_of(__SIGRTMIN) | bit_of(__SIGRTMIN + 1));
    if (mask != before && (program_imports("siglongjmp") || program_imports("__longjmp_chk")))
      assume("siglongjmp does not restore the signal mask.");
  }
  if (old != nullptr) write_object(old, sigset_t{{before}}, "sigprocmask");
  return 0;
}

int set_mask(int how, const sigset_t* set, sigset_t* old) {
  const int error = set_thread_mask(how, set, old);
  return error == 0 ? 0 : fail_with(error);
}

int raise_in_self(int signal) {
  if (signal != 0 && !is_signal(signal)) return fail_with(EINVAL);
  if (signal != 0) raise_signal(signal);
  return 0;
}

/// `init` is root's on a plain host, and often the job's user's in a container. It ignores the signal.
int signal_init() {
  std::optional<bool>& is_allowed = may_signal_init.get();
  if (!is_allowed) is_allowed = choose(2) == 0;
  return *is_allowed ? 0 : EPERM;
}

int kill_process(pid_t pid, int signal) {
  if (pid == pid_of(this_process())) return raise_in_self(signal);
  if (signal != 0 && !is_signal(signal)) return fail_with(EINVAL);
  if (pid <= 0) unsupported("a signal to a process group");
  if (is_ignored_by_default(signal) || stops(signal))
    unsupported(text("SIG{} to another process", sigabbrev_np(signal)));
  begin_call("kill", signal == 0 ? Visibility::Observes : Visibility::Changes,
             {static_cast<std::uint64_t>(pid), static_cast<std::uint64_t>(signal)});
  if (pid == launcher_pid && signal != 0) unsupported("a signal to the launcher");
  const std::optional<ProcessId> process = process_with_pid(pid);
  const int error = !process ? ESRCH : pid == init_pid ? signal_init() : 0;
  describe("({}, {}) = {}", pid, signal, error == 0 ? "0" : text("-1 {}", strerrorname_np(error)));
  if (error != 0) return fail_with(error);
  if (signal != 0 && *process != model::none) send_fatal_signal(*process, signal);
  return 0;
}

unsigned set_alarm(unsigned seconds) {
  if (seconds != 0) assume("An alarm never goes off.");
  return 0;
}

int wait_for_signal() {
  begin_call("pause", Visibility::Observes);
  describe("()");
  Value unused = 0;
  await_once(make<Cell>(), unused, {.interruptible = true});
  return fail_with(EINTR);
}

}  // namespace

bool has_default_action(int signal) { return action_of(signal).sa_handler == SIG_DFL; }
bool is_blocked(int signal) { return (blocked.get() & bit_of(signal)) != 0; }
std::uint64_t signal_mask() { return blocked.get(); }
void set_signal_mask(std::uint64_t mask) { blocked.get() = mask; }

void raise_signal(int signal) {
  const struct sigaction action = action_of(signal);
  if (action.sa_handler == SIG_IGN || (action.sa_handler == SIG_DFL && is_ignored_by_default(signal))) return;
  if (is_blocked(signal) || stops(signal) || (action.sa_flags & SA_SIGINFO) != 0) {
    unsupported("a signal that is blocked, stops the process or needs a siginfo_t");
  }
  if (action.sa_handler == SIG_DFL) {
    if (signal == SIGABRT) end_with_finding(model::BugKind::Assertion, "SIGABRT was raised");
    die_by_signal(signal);
  }
  if ((action.sa_flags & SA_RESETHAND) != 0) actions.get().table[signal] = {};
  call_program(reinterpret_cast<const void*>(action.sa_handler), signal);
}

void add_signal_imports(Imports& imports) {
  imports.model("sigaction", set_action);
  imports.model("signal", set_handler);
  imports.model("__sysv_signal", set_handler);
  imports.model("sigprocmask", set_mask);
  imports.model("pthread_sigmask", set_thread_mask);
  imports.model("raise", raise_in_self);
  imports.model("kill", kill_process);
  imports.model("alarm", set_alarm);
  imports.model("pause", wait_for_signal);
  imports.host("sigemptyset", sigemptyset);
  imports.host("sigfillset", sigfillset);
  imports.host("sigaddset", sigaddset);
  imports.host("sigdelset", sigdelset);
  imports.host("sigismember", sigismember);
}

}  // namespace shmcheck::sim
