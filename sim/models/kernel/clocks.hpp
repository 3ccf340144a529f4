// Clocks and sleeps, and how the program's times turn into the engine's: nanoseconds since the job began.
#pragma once

#include <cstdint>
#include <ctime>

#include "shmcheck/sim/load/imports.hpp"

namespace shmcheck::sim {

void add_clock_imports(Imports& imports);

/// Whether the kernel would accept `time`: no negative seconds, and nanoseconds below a second.
bool is_valid(const timespec& time);

inline bool is_valid(const itimerspec& setting) {
  return is_valid(setting.it_value) && is_valid(setting.it_interval);
}

/// Whether a timer can run on this clock.
bool can_have_timer(clockid_t clock);
/// A timer's setting, for a trace.
std::string_view spell_setting(const itimerspec& setting);

timespec to_timespec(std::uint64_t time_ns);

/// The length of an interval. Saturates at 0 and at about 292 years, so adding the time never wraps.
std::uint64_t duration_ns(const timespec& interval);

/// When `clock` will show `time`, on the scale of `current_time_ns`. Saturates as `duration_ns` does.
std::uint64_t deadline_ns(clockid_t clock, const timespec& time);

}  // namespace shmcheck::sim
