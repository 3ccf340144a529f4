// The actions and the pending signals of each process, shared by the files of this folder.
//
// Most signals need no state: one that nobody catches, blocks or waits for kills at once or does nothing. So
// a signal can be pending only once some execution has had both its sender and such a listener.
#pragma once

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/processes.hpp"
#include "shmcheck/sim/models/kernel/signals.hpp"

namespace shmcheck::sim::signals {

inline constexpr SignalSet stopping =
    bit_of_signal(SIGSTOP) | bit_of_signal(SIGTSTP) | bit_of_signal(SIGTTIN) | bit_of_signal(SIGTTOU);
/// The last two are glibc's own.
inline constexpr SignalSet unblockable = bit_of_signal(SIGKILL) | bit_of_signal(SIGSTOP) |
                                         bit_of_signal(__SIGRTMIN) | bit_of_signal(__SIGRTMIN + 1);

constexpr bool holds(SignalSet set, int signal) { return (set & bit_of_signal(signal)) != 0; }

/// It has no padding, so that it can be interned.
struct Action {
  sighandler_t handler = SIG_DFL;
  SignalSet mask = 0;
  std::uint64_t flags = 0;

  bool has(std::uint32_t flag) const { return (flags & flag) != 0; }
  bool ignores(int signal) const {
    return handler == SIG_IGN || (handler == SIG_DFL && holds(ignored_by_default, signal));
  }
};

Action action_of(int signal);
/// Returns the old action.
Action exchange_action(int signal, const Action& action);
/// The signals that the calling process, which has one thread, ignores.
SignalSet ignored_signals();

/// The signals that can be pending at all.
inline SignalSet live_signals() { return interruptions().process_signals | interruptions().thread_signals; }

/// A cell of the calling thread or its process that holds pending signals of one number, oldest first.
struct Pending {
  Cell* cell = nullptr;
  int signal = 0;
};

/// Of the `wanted` signals that are pending, the one that Linux would take first.
Pending find_pending(SignalSet wanted, Look look = Look::InKernel);
/// Empty if another thread has been quicker.
std::optional<SignalInfo> take_pending(Pending pending);
SignalSet pending_signals(SignalSet wanted);
void drop_pending(int signal);

/// What the action for SIGCHLD means to a child that ends. Children read it from a cell of their parent.
enum class ChildPolicy : std::uint8_t { LeavesZombies, Reaps, Ignores };
Cell& child_policy(ProcessId process);

/// Takes the signals that the calling thread does not block, before its mask or an action changes.
void settle_signals();
/// Does what the action says. Only a signal that a thread sends itself can be synchronous.
Handled act_on(const SignalInfo& info, bool is_asynchronous);
/// The mask that the next handler is to leave behind, in place of the current one.
std::optional<SignalSet>& mask_after_handler();

/// The program gets to see `info`, and with it a child's status.
void note_status_seen(const SignalInfo& info);
siginfo_t to_siginfo(const SignalInfo& info);
std::string_view name_of(int signal);

void add_action_calls(Imports& imports);
void add_sending_calls(Imports& imports);
void add_waiting_calls(Imports& imports);
void add_timer_calls(Imports& imports);

}  // namespace shmcheck::sim::signals
