// The calls that send a signal. None arrives from outside the job.
#include <sys/syscall.h>

#include <cerrno>
#include <cstring>

#include "shmcheck/sim/models/kernel/fail_with.hpp"
#include "shmcheck/sim/models/kernel/processes/table.hpp"
#include "shmcheck/sim/models/kernel/signals/state.hpp"
#include "shmcheck/sim/models/kernel/system_calls.hpp"

namespace shmcheck::sim {
namespace signals {
namespace {

ThreadLocal<std::optional<bool>> may_signal_init;

SignalInfo from_caller(int signal, int code, std::uint64_t value = 0) {
  return {.signal = signal, .code = code, .sender = pid_of(this_process()), .value = value};
}

/// A signal that the thread sends itself, and takes at once, need not become pending.
bool acts_at_once(const SignalInfo& info) {
  if (holds(signal_mask(), info.signal)) return false;
  finish_pending_access();
  if (act_on(info, false) != Handled::Nothing) take_interruptions();
  return true;
}

/// `init` is root's on a plain host, and often the job's user's in a container. It ignores the signal.
int signal_init() {
  std::optional<bool>& is_allowed = may_signal_init.get();
  if (!is_allowed) is_allowed = choose(2) == 0;
  return *is_allowed ? 0 : EPERM;
}

void describe_sending(pid_t target, int signal, int error) {
  describe("({}, {}) = {}", target, signal, error == 0 ? "0" : text("-1 {}", strerrorname_np(error)));
}

int signal_process(std::string_view operation, pid_t pid, const SignalInfo& info) {
  const int signal = info.signal;
  if (signal != 0 && !is_signal(signal)) return fail_with(EINVAL);
  const bool is_own = pid == pid_of(this_process());
  if (is_own && (signal == 0 || (!process_is_threaded() && acts_at_once(info)))) return 0;
  if (pid <= 0) unsupported("a signal to a process group");
  if (signal == SIGSTOP) unsupported("stopping a process by SIGSTOP");
  begin_call(operation, signal == 0 ? Visibility::Observes : Visibility::Changes,
             {static_cast<std::uint64_t>(pid), static_cast<std::uint64_t>(signal), info.value});
  if (pid == launcher_pid && signal != 0) unsupported("a signal to the launcher");
  const std::optional<ProcessId> process = process_with_pid(pid);
  const int error = !process ? ESRCH : pid == init_pid ? signal_init() : 0;
  describe_sending(pid, signal, error);
  if (error != 0) return fail_with(error);
  // A process that kills itself must not return from the call.
  if (is_own && !holds(ignored_by_default, signal)) listen_for(bit_of_signal(signal));
  if (signal != 0 && *process != model::none) send_to_process(*process, info);
  if (is_own) take_interruptions();
  return 0;
}

int model_kill(pid_t pid, int signal) { return signal_process("kill", pid, from_caller(signal, SI_USER)); }

int model_sigqueue(pid_t pid, int signal, std::uint64_t value) {
  return signal_process("sigqueue", pid, from_caller(signal, SI_QUEUE, value));
}

void signal_self(const SignalInfo& info) {
  if (acts_at_once(info)) return;
  begin_call("raise", Visibility::Observes, {static_cast<std::uint64_t>(info.signal)});
  describe("({}), which is blocked", name_of(info.signal));
  send_to_thread(this_thread() == this_process() ? process_identity() : this_thread(), info);
}

int model_raise(int signal) {
  const int error = signal_thread(this_thread(), signal, "raise");
  return error == 0 ? 0 : fail_with(error);
}

int model_tgkill(pid_t pid, pid_t tid, int signal) {
  if (tid <= 0 || pid < -1 || pid == 0) return fail_with(EINVAL);
  const ThreadId thread =
      tid == pid_of(this_process()) ? this_process() : static_cast<ThreadId>(tid - first_pid);
  const ProcessId process = is_simulated_pid(tid) ? process_of(thread) : model::none;
  if (process == model::none || (pid != -1 && pid_of(process) != pid)) return fail_with(ESRCH);
  if (process != this_process()) unsupported("a signal to a thread of another process");
  const int error = signal_thread(thread, signal, "tgkill");
  return error == 0 ? 0 : fail_with(error);
}

int model_tkill(pid_t tid, int signal) { return model_tgkill(-1, tid, signal); }

}  // namespace

void add_sending_calls(Imports& imports) {
  imports.model("raise", model_raise);
  add_system_call<model_kill>(imports, SYS_kill, {"kill"});
  imports.model("sigqueue", model_sigqueue);
  add_system_call<model_tgkill>(imports, SYS_tgkill, {"tgkill"});
  add_system_call<model_tkill>(imports, SYS_tkill);
}

}  // namespace signals

using namespace signals;

void raise_signal(int signal) { signal_self(from_caller(signal, SI_USER)); }

int signal_thread(ThreadId thread, int signal, std::string_view operation) {
  if (signal != 0 && !is_signal(signal)) return EINVAL;
  if (thread == this_thread()) {
    if (signal != 0) signal_self(from_caller(signal, SI_TKILL));
    return 0;
  }
  begin_call(operation, Visibility::Observes, {thread, static_cast<std::uint64_t>(signal)});
  const bool is_first = thread == this_process();
  const int error = !is_first && operation != "pthread_kill" && load(end_of_thread(thread)) != 0 ? ESRCH : 0;
  describe_sending(pid_of(thread), signal, error);
  if (error == 0 && signal != 0)
    send_to_thread(is_first ? process_identity() : thread, from_caller(signal, SI_TKILL));
  return error;
}

}  // namespace shmcheck::sim
