#include "shmcheck/sim/models/kernel/clocks.hpp"

#include <sys/syscall.h>
#include <sys/time.h>

#include <algorithm>
#include <optional>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/clock.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/fail_with.hpp"
#include "shmcheck/sim/models/kernel/signals.hpp"
#include "shmcheck/sim/models/kernel/system_calls.hpp"
#include "shmcheck/sim/models/kernel/timers.hpp"

namespace shmcheck::sim {
namespace {

constexpr long second_ns = 1'000'000'000;
constexpr long microsecond_ns = 1'000;

/// What the clock shows when the job begins. Processor time passes as all other time does.
std::optional<time_t> origin_s(clockid_t clock) {
  switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_REALTIME_ALARM:
    case CLOCK_TAI: return 1'700'000'000;
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_BOOTTIME:
    case CLOCK_BOOTTIME_ALARM: return 1'000;
    case CLOCK_PROCESS_CPUTIME_ID:
    case CLOCK_THREAD_CPUTIME_ID: return 0;
    default: return std::nullopt;
  }
}

std::uint64_t ns_since(time_t origin, const timespec& time) {
  const __int128_t difference = (__int128_t{time.tv_sec} - origin) * second_ns + time.tv_nsec;
  return static_cast<std::uint64_t>(std::clamp<__int128_t>(difference, 0, INT64_MAX));
}

timespec read_clock(clockid_t clock) {
  if (clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
    assume("Processor time passes as all other time does, also during sleeps.");
  const std::uint64_t now_ns = read_clock_ns();
  if (known_armings() != nullptr && await_expiry_until(now_ns, {})) take_interruptions();
  timespec time = to_timespec(now_ns);
  time.tv_sec += origin_s(clock).value_or(0);
  return time;
}

/// Returns the time left over, which is 0 unless the sleep was interrupted.
std::uint64_t sleep_unless_fault(std::uint64_t time_ns) {
  const bool interrupted = time_ns != 0 && inject(model::Fault::Eintr, "a signal ends the sleep half-way");
  const std::uint64_t slept_ns = interrupted ? time_ns / 2 : time_ns;
  sleep_ns(slept_ns);
  return time_ns - slept_ns;
}

bool may_end_early() { return is_interruptible() || interruptions().cancels_threads; }

/// A peer may be slow for the last second of a sleep, so only what comes before that is a timed wait. A
/// signal that arrives in that second leaves a nanosecond over.
std::uint64_t sleep_among_signals(std::uint64_t time_ns) {
  const std::uint64_t end_ns = std::min(current_time_ns() + time_ns, end_of_time_ns);
  begin_call("sleep", Visibility::Observes);
  describe("({:.6g} s)", static_cast<double>(time_ns) / second_ns);
  const auto left_ns = [&] { return end_ns - std::min(end_ns, current_time_ns()); };
  const auto is_interrupted = [] { return take_interruptions() != Handled::Nothing; };
  const auto rest_ns = [&] { return std::max<std::uint64_t>(left_ns(), 1); };
  Patience patience{.interruptible = true, .on_signal = OnSignal::Ends};
  while (const std::optional<WaitEnd> end = await_expiry_until(end_ns, patience)) {
    if (end == WaitEnd::Interrupted || is_interrupted()) return rest_ns();
  }
  if (left_ns() > second_ns && may_end_early()) {
    patience.deadline_ns = end_ns - second_ns;
    if (await([] { return false; }, patience) == WaitEnd::Interrupted) return rest_ns();
  }
  if (const std::uint64_t over_ns = sleep_unless_fault(left_ns())) return over_ns;
  return is_interrupted() ? 1 : 0;
}

std::uint64_t interruptible_sleep(std::uint64_t time_ns) {
  if (time_ns != 0 && (known_armings() != nullptr || may_end_early())) return sleep_among_signals(time_ns);
  if (interruptions().cancels_threads) begin_call("sleep", Visibility::Observes);
  const std::uint64_t left_ns = sleep_unless_fault(time_ns);
  // What the caller does next may show that a signal has not come, before any run has shown that one is sent.
  if (time_ns != 0 && is_anybody_listening()) let_peers_catch_up();
  return left_ns;
}

int get_resolution(clockid_t clock, timespec* resolution) {
  if (!origin_s(clock)) return fail_with(EINVAL);
  if (resolution != nullptr) write_object(resolution, timespec{0, 1}, "clock_getres");
  return 0;
}

int get_time_of_day(timeval* time, struct timezone* zone) {
  const timespec now = read_clock(CLOCK_REALTIME);
  if (time != nullptr) write_object(time, timeval{now.tv_sec, now.tv_nsec / microsecond_ns}, "gettimeofday");
  if (zone != nullptr) write_object(zone, {}, "gettimeofday");
  return 0;
}

time_t get_seconds(time_t* result) {
  const time_t now = read_clock(CLOCK_REALTIME).tv_sec;
  if (result != nullptr) write_object(result, now, "time");
  return now;
}

int get_time_in_base(timespec* time, int base) {
  if (base != TIME_UTC) return 0;
  write_object(time, read_clock(CLOCK_REALTIME), "timespec_get");
  return base;
}

int get_clock_time(clockid_t clock, timespec* time) {
  if (!origin_s(clock)) return fail_with(EINVAL);
  write_object(time, read_clock(clock), "clock_gettime");
  return 0;
}

int sleep_on_clock(clockid_t clock, int flags, const timespec* time, timespec* remaining) {
  if (!origin_s(clock) || clock == CLOCK_THREAD_CPUTIME_ID) return EINVAL;
  if (clock == CLOCK_MONOTONIC_RAW || clock == CLOCK_MONOTONIC_COARSE || clock == CLOCK_REALTIME_COARSE)
    return ENOTSUP;
  if (clock == CLOCK_PROCESS_CPUTIME_ID) unsupported("a sleep on the clock of processor time");
  const timespec request = read_object(time, "nanosleep");
  if (!is_valid(request)) return EINVAL;
  if ((flags & TIMER_ABSTIME) != 0) {
    const std::uint64_t now_ns = current_time_ns();
    return interruptible_sleep(std::max(deadline_ns(clock, request), now_ns) - now_ns) == 0 ? 0 : EINTR;
  }
  const std::uint64_t left_ns = interruptible_sleep(duration_ns(request));
  if (left_ns == 0) return 0;
  if (remaining != nullptr) write_object(remaining, to_timespec(left_ns), "nanosleep");
  return EINTR;
}

int sleep_or_fail(clockid_t clock, int flags, const timespec* time, timespec* remaining) {
  const int error = sleep_on_clock(clock, flags, time, remaining);
  return error == 0 ? 0 : fail_with(error);
}

int sleep_for(const timespec* time, timespec* remaining) {
  return sleep_or_fail(CLOCK_MONOTONIC, 0, time, remaining);
}

int sleep_c11(const timespec* time, timespec* remaining) {
  const int error = sleep_on_clock(CLOCK_MONOTONIC, 0, time, remaining);
  if (error == 0) return 0;
  return error == EINTR ? -1 : -2;
}

unsigned sleep_seconds(unsigned seconds) {
  const std::uint64_t left_ns = interruptible_sleep(std::uint64_t{seconds} * second_ns);
  if (left_ns != 0) errno = EINTR;
  return static_cast<unsigned>(left_ns / second_ns);
}

int sleep_microseconds(unsigned microseconds) {
  return interruptible_sleep(std::uint64_t{microseconds} * microsecond_ns) == 0 ? 0 : fail_with(EINTR);
}

int yield() {
  sleep_ns(0);
  if (interruptions().has_signals()) take_interruptions();
  return 0;
}

}  // namespace

bool is_valid(const timespec& time) {
  return time.tv_sec >= 0 && time.tv_nsec >= 0 && time.tv_nsec < second_ns;
}

bool can_have_timer(clockid_t clock) {
  if (clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
    unsupported("a timer of processor time");
  return clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC || clock == CLOCK_BOOTTIME;
}

std::string_view spell_setting(const itimerspec& setting) {
  const auto seconds = [](const timespec& time) {
    return static_cast<double>(duration_ns(time)) / second_ns;
  };
  if (!recording() || seconds(setting.it_value) == 0) return "off";
  if (seconds(setting.it_interval) == 0) return text("{:.6g} s", seconds(setting.it_value));
  return text("{:.6g} s, then every {:.6g} s", seconds(setting.it_value), seconds(setting.it_interval));
}

timespec to_timespec(std::uint64_t time_ns) {
  return {static_cast<time_t>(time_ns / second_ns), static_cast<long>(time_ns % second_ns)};
}

std::uint64_t duration_ns(const timespec& interval) { return ns_since(0, interval); }

std::uint64_t deadline_ns(clockid_t clock, const timespec& time) {
  return ns_since(origin_s(clock).value_or(0), time);
}

void add_clock_imports(Imports& imports) {
  add_system_call<get_clock_time>(imports, SYS_clock_gettime, {"clock_gettime"});
  imports.model("clock_getres", get_resolution);
  imports.model("gettimeofday", get_time_of_day);
  imports.model("__shmcheck_cycles", [] {
    assume("The time-stamp counter counts nanoseconds, alike on all processors.");
    return ns_since(0, read_clock(CLOCK_MONOTONIC));
  });
  imports.model("time", get_seconds);
  imports.model("timespec_get", get_time_in_base);
  imports.model("clock", [] { return read_clock_ns() / (second_ns / CLOCKS_PER_SEC); });
  imports.model("clock_nanosleep", sleep_on_clock);
  add_system_call<sleep_or_fail>(imports, SYS_clock_nanosleep);
  add_system_call<sleep_for>(imports, SYS_nanosleep, {"nanosleep"});
  imports.model("thrd_sleep", sleep_c11);
  imports.model("sleep", sleep_seconds);
  imports.model("usleep", sleep_microseconds);
  add_system_call<yield>(imports, SYS_sched_yield, {"sched_yield", "thrd_yield"});
}

}  // namespace shmcheck::sim
