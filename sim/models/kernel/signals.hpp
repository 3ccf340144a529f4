// Signals, as the other parts of the simulated system see them.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <optional>

#include "shmcheck/sim/api/interruptions.hpp"
#include "shmcheck/sim/api/threads.hpp"
#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

void add_signal_imports(Imports& imports);

/// One bit for each signal, from 1 on.
using SignalSet = std::uint64_t;

constexpr SignalSet bit_of_signal(int signal) { return SignalSet{1} << (signal - 1); }
constexpr bool is_signal(int signal) { return signal > 0 && signal < NSIG; }
inline constexpr SignalSet ignored_by_default =
    bit_of_signal(SIGCHLD) | bit_of_signal(SIGURG) | bit_of_signal(SIGWINCH) | bit_of_signal(SIGCONT);

/// The program's set, checked, without the signals that nothing can block.
SignalSet read_signal_set(const sigset_t* set, std::string_view operation);

/// What a `siginfo_t` says. It has no padding, so that it can be interned.
struct SignalInfo {
  int signal = 0;
  int code = SI_USER;
  /// For a timer, its id.
  pid_t sender = 0;
  /// Of a child.
  int status = 0;
  std::uint64_t value = 0;

  bool operator==(const SignalInfo&) const = default;
};

/// The signals that the calling thread blocks.
SignalSet signal_mask();
void set_signal_mask(SignalSet mask);

/// Runs `wait`, which is in an open call, under another mask, as `sigsuspend` does. Empty keeps the mask.
void with_signal_mask(std::optional<SignalSet> mask, FunctionRef<void()> wait);

/// As `raise`: returns if the signal is blocked or ignored, or has been handled.
void raise_signal(int signal);
/// As `pthread_kill`, which opens a call of this name. Returns an error number.
int signal_thread(ThreadId thread, int signal, std::string_view operation);

// These two need an open call. The first argument is a `process_identity`, or the thread of one.
void send_to_process(ProcessId process, const SignalInfo& info);
void send_to_thread(ThreadId thread, const SignalInfo& info);
/// A timer will send this signal, so the program may be waiting for it.
void expect_signal(int signal, bool is_for_thread);

// For `sigwait` and signalfd, which must first `listen_for` the signals.
void listen_for(SignalSet signals);
/// Whether some process has done so, or has caught or blocked a signal, that no run has sent. It is no event.
bool is_anybody_listening();
bool is_any_pending(SignalSet signals);
std::optional<SignalInfo> accept_signal(SignalSet signals);

/// Gives a child that has just been made the caller's actions. A new program keeps only what is ignored.
void pass_on_actions(ProcessId child, bool is_new_program, SignalSet to_default = 0);

/// Whether a child's end makes SIGCHLD pending. If so, `tell_parent` must be in one step with that end.
bool must_tell_parent();
/// Returns whether the parent leaves no zombies.
bool tell_parent(int status);

// For `Models`.
bool handle_fault(int signal, std::uint64_t address);
bool is_interruptible();
bool has_interruption();
Handled serve_interruptions(Look look);

}  // namespace shmcheck::sim
