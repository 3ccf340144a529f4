// The calls that wait for a signal, or ask whether one has come.
#include <cerrno>

#include "shmcheck/sim/api/clock.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/models.hpp"
#include "shmcheck/sim/models/kernel/clocks.hpp"
#include "shmcheck/sim/models/kernel/fail_with.hpp"
#include "shmcheck/sim/models/kernel/signals/state.hpp"

namespace shmcheck::sim::signals {
namespace {

constexpr Patience until_handled{.interruptible = true, .on_signal = OnSignal::Ends};

int wait_for_handler(std::string_view operation, std::optional<SignalSet> mask) {
  begin_call(operation, Visibility::Observes, {mask.value_or(0)});
  describe("()");
  with_signal_mask(mask, [] {
    Value unused = 0;
    await_once(make<Cell>(), unused, until_handled);
  });
  describe("() = -1 EINTR");
  return fail_with(EINTR);
}

/// Returns only if the thread has been cancelled.
void wait_in_endless_loop() {
  begin_call("endless loop", Visibility::Observes);
  await_once(make<Cell>());
}

/// A handler may change what this loop looks at.
void wait_in_silent_loop() {
  begin_call("silent loop", Visibility::Observes);
  Value unused = 0;
  await_once(make<Cell>(), unused, {.on_signal = OnSignal::Returns});
  serve_waiting_thread();
}

int model_pause() { return wait_for_handler("pause", std::nullopt); }

int model_sigsuspend(const sigset_t* mask) {
  return wait_for_handler("sigsuspend", read_signal_set(mask, "sigsuspend"));
}

/// Returns an error number.
int wait_for_signal(std::string_view operation, SignalSet wanted, const Patience& patience,
                    SignalInfo& taken) {
  listen_for(wanted);
  begin_call(operation, Visibility::Observes, {wanted});
  describe("()");
  if ((wanted & ~signal_mask() & live_signals()) != 0) settle_signals();
  std::optional<SignalInfo> info;
  const SignalSet mask = signal_mask();
  // The call takes a signal that it waits for even if the thread does not block it.
  set_signal_mask(mask | wanted);
  const WaitEnd end = await([&] { return (info = accept_signal(wanted)).has_value(); }, patience);
  set_signal_mask(mask);
  describe("() = {}", info ? name_of(info->signal) : end == WaitEnd::TimedOut ? "-1 EAGAIN" : "-1 EINTR");
  if (!info) return end == WaitEnd::TimedOut ? EAGAIN : EINTR;
  taken = *info;
  return 0;
}

int model_sigwait(const sigset_t* set, int* signal) {
  SignalInfo info;
  wait_for_signal("sigwait", read_signal_set(set, "sigwait"), {}, info);
  write_object(signal, info.signal, "sigwait");
  return 0;
}

int model_sigtimedwait(const sigset_t* set, siginfo_t* details, const timespec* timeout) {
  const std::string_view operation = timeout == nullptr ? "sigwaitinfo" : "sigtimedwait";
  Patience patience = until_handled;
  if (timeout != nullptr) {
    const timespec time = read_object(timeout, operation);
    if (!is_valid(time)) return fail_with(EINVAL);
    patience.deadline_ns = current_time_ns() + duration_ns(time);
  }
  SignalInfo info;
  if (const int error = wait_for_signal(operation, read_signal_set(set, operation), patience, info))
    return fail_with(error);
  // glibc hides that `raise` signals a thread.
  if (info.code == SI_TKILL) info.code = SI_USER;
  if (details != nullptr) write_object(details, to_siginfo(info), operation);
  return info.signal;
}

int model_sigwaitinfo(const sigset_t* set, siginfo_t* details) {
  return model_sigtimedwait(set, details, nullptr);
}

int model_sigpending(sigset_t* set) {
  listen_for(signal_mask());
  begin_call("sigpending", Visibility::Observes);
  const SignalSet pending = pending_signals(signal_mask());
  describe("() gives {:#x}", pending);
  write_object(set, sigset_t{{pending}}, "sigpending");
  return 0;
}

}  // namespace

void add_waiting_calls(Imports& imports) {
  imports.model(endless_loop_model, wait_in_endless_loop);
  imports.model(silent_loop_model, wait_in_silent_loop);
  imports.model("pause", model_pause);
  imports.model("sigsuspend", model_sigsuspend);
  imports.model("sigwait", model_sigwait);
  imports.model("sigwaitinfo", model_sigwaitinfo);
  imports.model("sigtimedwait", model_sigtimedwait);
  imports.model("sigpending", model_sigpending);
}

}  // namespace shmcheck::sim::signals
