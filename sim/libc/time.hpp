// Turns the program's times into the engine's: nanoseconds since the job began.
#pragma once

#include <cstdint>
#include <ctime>

namespace shmcheck::sim {

/// Whether the kernel would accept it: no negative seconds, and nanoseconds below a second.
bool is_valid(const timespec& time);

/// The length of an interval. Saturates at 0 and at about 292 years, so adding the time never wraps.
std::uint64_t duration_ns(const timespec& interval);

/// When `clock` will show `time`, on the scale of `current_time_ns`. Saturates as `duration_ns` does.
std::uint64_t deadline_ns(clockid_t clock, const timespec& time);

}  // namespace shmcheck::sim
